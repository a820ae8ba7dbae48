package chart

import (
	"encoding/json"
	"image"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"
)

type rule struct {
	Alert       string            `json:"alert,omitempty"`
	Record      string            `json:"record,omitempty"`
	Expr        string            `json:"expr"`
	For         string            `json:"for,omitempty"`
	Labels      map[string]string `json:"labels,omitempty"`
	Annotations map[string]string `json:"annotations,omitempty"`
}

type group struct {
	Name  string `json:"name"`
	Rules []rule `json:"rules"`
}

func alerts(t *testing.T, values string) []rule {
	type prometheusRule struct {
		Spec struct {
			Groups []group `json:"groups"`
		} `json:"spec"`
	}
	groups := only[prometheusRule](t, render(t, monitoring, values), "PrometheusRule").Spec.Groups
	require.Len(t, groups, 1)
	return groups[0].Rules
}

// ruleFile writes rules.yaml in a folder of its own.
func ruleFile(t *testing.T, rules []rule) string {
	content, err := yaml.Marshal(map[string][]group{"groups": {{Name: "test", Rules: rules}}})
	require.NoError(t, err)
	path := filepath.Join(t.TempDir(), "rules.yaml")
	require.NoError(t, os.WriteFile(path, content, 0o600))
	return path
}

func TestAlerts(t *testing.T) {
	rules, cases := alerts(t, "prometheusRule.runbookURL=http://runbook"), read(t, "testdata/alerts_test.yaml")
	path := filepath.Join(filepath.Dir(ruleFile(t, rules)), "alerts_test.yaml")
	require.NoError(t, os.WriteFile(path, []byte(cases), 0o600))
	mustRun(t, "promtool", "test", "rules", path)

	var suite struct {
		Tests []struct {
			Checks []struct {
				Alertname string
				Expected  []any `json:"exp_alerts"`
			} `json:"alert_rule_test"`
		}
	}
	require.NoError(t, yaml.Unmarshal([]byte(cases), &suite))
	fires, rests := map[string]bool{}, map[string]bool{}
	for _, test := range suite.Tests {
		for _, check := range test.Checks {
			fires[check.Alertname] = fires[check.Alertname] || len(check.Expected) > 0
			rests[check.Alertname] = rests[check.Alertname] || len(check.Expected) == 0
		}
	}
	runbook := read(t, "../../docs/operations.md")
	for _, rule := range rules {
		assert.True(t, fires[rule.Alert], "no case shows %s firing", rule.Alert)
		assert.True(t, rests[rule.Alert], "no case shows %s at rest", rule.Alert)
		assert.True(t, strings.Contains(runbook, "\n### "+rule.Alert+"\n"), "%s has no runbook entry", rule.Alert)
	}
}

func TestAlertsCanBeLabelledAndLeftOut(t *testing.T) {
	rules := alerts(t, "prometheusRule.alertLabels.team=data,prometheusRule.disabled={ChainIndexerQueueHigh}")
	require.Len(t, rules, len(alerts(t, "prometheusRule.enabled=true"))-1)
	for _, rule := range rules {
		assert.NotEqual(t, "ChainIndexerQueueHigh", rule.Alert)
		assert.Equal(t, "data", rule.Labels["team"])
		assert.NotEmpty(t, rule.Labels["severity"])
	}
}

func TestDashboardParsesAndFitsItsGrid(t *testing.T) {
	var dashboard struct {
		Panels []struct {
			Title   string
			GridPos struct{ X, Y, W, H int }
			Targets []struct{ Expr string }
		}
	}
	require.NoError(t, json.Unmarshal([]byte(read(t, chart+"/files/dashboard.json")), &dashboard))
	var queries []rule
	var taken []image.Rectangle
	for _, panel := range dashboard.Panels {
		at := panel.GridPos
		area := image.Rect(at.X, at.Y, at.X+at.W, at.Y+at.H)
		assert.LessOrEqual(t, area.Max.X, 24, panel.Title)
		for _, other := range taken {
			assert.False(t, area.Overlaps(other), panel.Title)
		}
		taken = append(taken, area)
		for _, target := range panel.Targets {
			queries = append(queries, rule{Record: "panel", Expr: strings.ReplaceAll(target.Expr, "$__rate_interval", "1m")})
		}
	}
	require.NotEmpty(t, queries)
	mustRun(t, "promtool", "check", "rules", "--lint=none", ruleFile(t, queries))
}
