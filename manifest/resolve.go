package manifest

import (
	"context"
	"crypto/x509"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/net/http/httpguts"
	textunicode "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/chainindexer/chainindexer/api/v1alpha1"
)

// The kinds that a spec refers to.
const (
	KindSecret    = "Secret"
	KindConfigMap = "ConfigMap"
)

// ErrNotFound marks a Secret, ConfigMap or key that does not exist.
var ErrNotFound = errors.New("not found")

var errEmpty = errors.New("the value is empty")

// Object names a Secret or ConfigMap in the resource's namespace.
type Object struct {
	Kind, Name string
}

// Lookup returns an object's values by key, or an error that wraps ErrNotFound.
type Lookup func(context.Context, Object) (map[string][]byte, error)

// Reference is one place where a spec takes a value from an object.
type Reference struct {
	Object
	Key string

	path *field.Path
	fill func(value string) error
}

// Resolve fills in every value that ci takes from a Secret or ConfigMap; call it once on a resource. The references
// stay set, so an empty watchlist can be told from none. Errors never quote a value.
func Resolve(ctx context.Context, ci *v1alpha1.ChainIndexer, lookup Lookup) error {
	objects := map[Object]map[string][]byte{}
	for _, ref := range References(&ci.Spec) {
		data, seen := objects[ref.Object]
		if !seen {
			var err error
			if data, err = lookup(ctx, ref.Object); err != nil {
				return fmt.Errorf("%s: %s %q: %w", ref.path, ref.Kind, ref.Name, err)
			}
			objects[ref.Object] = data
		}
		if err := ref.resolve(data); err != nil {
			return fmt.Errorf("%s: key %q of %s %q: %w", ref.path, ref.Key, ref.Kind, ref.Name, err)
		}
	}
	for i, endpoint := range ci.Spec.Endpoints {
		if !isURL(endpoint.URL, "http", "https") {
			return fmt.Errorf("spec.endpoints[%d]: the URL of endpoint %q must be a valid http:// or https:// URL; a WebSocket goes in wsURL", i, endpoint.Name)
		}
		if endpoint.WSURL != "" && !isURL(endpoint.WSURL, "ws", "wss") {
			return fmt.Errorf("spec.endpoints[%d]: the wsURL of endpoint %q must be a valid ws:// or wss:// URL", i, endpoint.Name)
		}
	}
	for i := range ci.Spec.Sinks {
		if err := checkSinkURL(&ci.Spec.Sinks[i]); err != nil {
			return fmt.Errorf("spec.sinks[%d]: %w", i, err)
		}
	}
	return nil
}

func (r Reference) resolve(data map[string][]byte) error {
	value, ok := data[r.Key]
	if !ok {
		return fmt.Errorf("%w; its keys are %q", ErrNotFound, slices.Sorted(maps.Keys(data)))
	}
	// kubectl create --from-file keeps a file's byte order mark and encoding.
	text, _, err := transform.String(textunicode.BOMOverride(transform.Nop), string(value))
	if err != nil {
		return err
	}
	return r.fill(text)
}

func isURL(text string, schemes ...string) bool {
	u, err := url.Parse(text)
	return err == nil && slices.Contains(schemes, u.Scheme) && u.Hostname() != ""
}

// References lists what spec takes from Secrets and ConfigMaps.
func References(spec *v1alpha1.ChainIndexerSpec) []Reference {
	var refs references
	root := field.NewPath("spec")
	for i := range spec.Endpoints {
		endpoint, path := &spec.Endpoints[i], root.Child("endpoints").Index(i)
		refs.secret(path.Child("urlFrom"), endpoint.URLFrom, setText(&endpoint.URL))
		refs.secret(path.Child("wsURLFrom"), endpoint.WSURLFrom, setText(&endpoint.WSURL))
		refs.secret(path.Child("headersFrom"), endpoint.HeadersFrom, setHeaders(&endpoint.Headers))
	}
	if spec.Database != nil {
		refs.database(root.Child("database"), spec.Database)
	}
	for i := range spec.Contracts {
		contract, path := &spec.Contracts[i], root.Child("contracts").Index(i)
		refs.lists(path.Child("addressesFrom"), contract.AddressesFrom, &contract.Addresses)
		refs.abi(path, &contract.ABI)
		for j := range contract.Upgrades {
			refs.abi(path.Child("upgrades").Index(j), &contract.Upgrades[j].ABI)
		}
		for j := range contract.Where {
			refs.lists(path.Child("where").Index(j).Child("inFrom"), contract.Where[j].InFrom, &contract.Where[j].In)
		}
	}
	refs.secret(root.Child("api", "tokenFrom"), spec.API.TokenFrom, setToken(&spec.API.Token))
	for i := range spec.Sinks {
		refs.sink(root.Child("sinks").Index(i), &spec.Sinks[i])
	}
	return refs
}

type references []Reference

func (r *references) add(kind string, path *field.Path, ref v1alpha1.KeyRef, fill func(string) error) {
	*r = append(*r, Reference{Object: Object{kind, ref.Name}, Key: ref.Key, path: path, fill: fill})
}

func (r *references) secret(path *field.Path, source *v1alpha1.SecretSource, fill func(string) error) {
	if source != nil {
		r.add(KindSecret, path, source.SecretKeyRef, fill)
	}
}

func (r *references) abi(parent *field.Path, abi *v1alpha1.ABI) {
	if abi.ConfigMapKeyRef != nil {
		r.add(KindConfigMap, parent.Child("abi", "configMapKeyRef"), *abi.ConfigMapKeyRef, setText(&abi.JSON))
	}
}

func (r *references) lists(path *field.Path, sources []v1alpha1.ConfigMapSource, list *[]string) {
	for i, source := range sources {
		r.add(KindConfigMap, path.Index(i), source.ConfigMapKeyRef, appendValues(list))
	}
}

func (r *references) database(path *field.Path, db *v1alpha1.Database) {
	r.secret(path.Child("urlFrom"), db.URLFrom, setText(&db.URL))
	r.secret(path.Child("caFrom"), db.CAFrom, setCA(&db.CA))

	var username string
	connectAs := func(user *url.Userinfo) {
		u := url.URL{Scheme: "postgres", User: user, Host: db.Host, Path: "/" + db.Name}
		if db.SSLMode != "" {
			u.RawQuery = url.Values{"sslmode": {db.SSLMode}}.Encode()
		}
		db.URL = u.String()
	}
	r.secret(path.Child("usernameFrom"), db.UsernameFrom, func(value string) error {
		err := setText(&username)(value)
		connectAs(url.User(username))
		return err
	})
	r.secret(path.Child("passwordFrom"), db.PasswordFrom, func(value string) error {
		connectAs(url.UserPassword(username, strings.TrimRight(value, "\r\n")))
		return nil
	})
}

func setText(target *string) func(string) error {
	return func(value string) error {
		if *target = strings.TrimSpace(value); *target == "" {
			return errEmpty
		}
		return nil
	}
}

func setToken(target *string) func(string) error {
	return func(value string) error {
		if strings.ContainsFunc(strings.TrimSpace(value), func(r rune) bool { return r < '!' || r > '~' }) {
			return errors.New("a token must be printable ASCII without spaces")
		}
		return setText(target)(value)
	}
}

func setCA(target *[]byte) func(string) error {
	return func(value string) error {
		if *target = []byte(value); !x509.NewCertPool().AppendCertsFromPEM(*target) {
			return errors.New("the value holds no PEM certificate")
		}
		return nil
	}
}

func setHeaders(target *map[string][]string) func(string) error {
	return func(text string) error {
		headers := http.Header{}
		for i, line := range strings.Split(text, "\n") {
			if strings.TrimSpace(line) == "" {
				continue
			}
			name, value, found := strings.Cut(line, ":")
			name, value = strings.TrimSpace(name), strings.TrimSpace(value)
			if !found || !httpguts.ValidHeaderFieldName(name) || !httpguts.ValidHeaderFieldValue(value) {
				return fmt.Errorf(`line %d is not a header of the form "Name: value"`, i+1)
			}
			headers.Add(name, value)
		}
		*target = headers
		return nil
	}
}

func appendValues(list *[]string) func(string) error {
	return func(text string) error {
		for _, line := range strings.FieldsFunc(text, func(r rune) bool { return r == '\n' || r == '\r' }) {
			line, _, _ = strings.Cut(line, "#")
			*list = append(*list, strings.FieldsFunc(line, func(r rune) bool { return r == ',' || unicode.IsSpace(r) })...)
		}
		return nil
	}
}
