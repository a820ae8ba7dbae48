package stack

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// Collector keeps the spans that it receives.
type Collector struct{ spans string }

// StartCollector receives OTLP/HTTP at the address.
func StartCollector(t *testing.T, address string) Collector {
	spans := filepath.Join(t.TempDir(), "spans.json")
	startProgram(t, "otelcol", "--config", writeYAML(t, fields{
		"receivers": fields{"otlp": fields{"protocols": fields{"http": fields{"endpoint": address}}}},
		"exporters": fields{"file": fields{"path": spans}},
		"service": fields{
			"pipelines": fields{"traces": fields{"receivers": []string{"otlp"}, "exporters": []string{"file"}}},
			"telemetry": fields{"metrics": fields{"level": "none"}},
		},
	}))
	return Collector{spans}
}

// Received is all that has arrived, as lines of OTLP JSON.
func (c Collector) Received(t require.TestingT) string {
	content, err := os.ReadFile(c.spans)
	require.NoError(t, err)
	return string(content)
}

// Trace has the names of its spans, and their attributes as text.
type Trace struct {
	Names      []string
	Attributes string
}

// Traces gives those that have arrived, by id.
func (c Collector) Traces(t require.TestingT) map[string]Trace {
	traces := map[string]Trace{}
	for line := range strings.Lines(c.Received(t)) {
		var export struct {
			ResourceSpans []struct {
				ScopeSpans []struct {
					Spans []struct {
						TraceID, Name string
						Attributes    json.RawMessage
					}
				}
			}
		}
		require.NoError(t, json.Unmarshal([]byte(line), &export))
		for _, resource := range export.ResourceSpans {
			for _, scope := range resource.ScopeSpans {
				for _, span := range scope.Spans {
					known := traces[span.TraceID]
					traces[span.TraceID] = Trace{append(known.Names, span.Name), known.Attributes + string(span.Attributes)}
				}
			}
		}
	}
	return traces
}
