package scaffold

import (
	"cmp"
	_ "embed"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"text/template"

	"go.yaml.in/yaml/v3"

	"github.com/chainindexer/chainindexer/indexer/chain"
	"github.com/chainindexer/chainindexer/indexer/plan"
	"github.com/chainindexer/chainindexer/manifest"
)

//go:embed manifest.yaml.tmpl
var layout string

// draft is what the template shows.
type draft struct {
	Request
	Chain  chain.Preset
	Events []string
	Start  start
	// ByBlock and AtTip are the reasons for readBy: Block and headDepth: 0, or empty.
	ByBlock, AtTip string
}

func (d *draft) render() (string, error) {
	t, err := template.New("manifest").Funcs(template.FuncMap{"comment": comment, "scalar": scalar, "join": strings.Join}).Parse(layout)
	if err != nil {
		return "", err
	}
	var text strings.Builder
	err = t.Execute(&text, d)
	return text.String(), err
}

// check reads the draft as `chainindexer run` would.
func (d *draft) check() error {
	text, err := d.render()
	if err != nil {
		return err
	}
	ci, err := manifest.Load([]string{"-"}, strings.NewReader(text))
	if err != nil {
		return fmt.Errorf("the manifest would be refused: %w", cmp.Or(errors.Unwrap(err), err)) // without "standard input"
	}
	_, err = plan.New(&ci.Spec)
	return err
}

var commentLine = regexp.MustCompile(`(\S.{0,100})(?: |$)`)

// comment wraps our own prose, never the user's or the endpoint's.
func comment(indent int, text string) string {
	return strings.TrimSpace(commentLine.ReplaceAllString(text, strings.Repeat(" ", indent)+"# $1\n"))
}

// scalar quotes a name where YAML would take it for something else, as it would "no".
func scalar(name string) (string, error) {
	text, err := yaml.Marshal(name)
	return strings.TrimSpace(string(text)), err
}
