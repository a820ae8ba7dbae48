package api_test

import (
	"encoding/csv"
	"fmt"
	"math/big"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/ethereum/go-ethereum/accounts/abi"
	"github.com/getkin/kin-openapi/openapi3"
	"github.com/getkin/kin-openapi/openapi3filter"
	"github.com/getkin/kin-openapi/routers/legacy"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/chainindexer/chainindexer/test/fakechain"
	"github.com/chainindexer/chainindexer/test/harness"
	"github.com/chainindexer/chainindexer/test/must"
)

// emit returns a log of an event without indexed arguments, as go-ethereum encodes it.
func emit(signature string, values ...any) fakechain.Log {
	var arguments abi.Arguments
	for _, in := range must.Get(abi.ParseSelector(signature)).Inputs {
		arguments = append(arguments, abi.Argument{Type: must.Get(abi.NewType(in.Type, "", in.Components))})
	}
	return fakechain.Event(token, must.Get(arguments.Pack(values...)), fakechain.Topic(signature))
}

var (
	formulas = []string{"=1+1", "+1", "-1", "@A1", "\t=1", " =1", "'quoted", "007"}
	texts    = append([]string{"plain", "two\nlines, \"quoted\" </script>", "é\\", ""}, formulas...)
	// The names are those of parameters, of GraphQL's own types and of each other.
	oddContracts = fmt.Sprintf(`contracts:
		- name: page
		  addresses: [%q]
		  transactionFields: [from]
		  abi:
		    signatures:
		    - "Order((address maker,(int256 amount,string note,bool[] flags)[] legs) order, int64 limit, uint8[][] grid, string[] cursor, uint24 args)"
		    - "Info((uint8 $a,uint8 __b) odd, (uint8,string) bare, string text, int256 change)"
		    - "InfoConnection(uint8 a_1, uint8 a1, uint8 __typename, uint8)"
		    - "Info_Filter((uint8 a) b_c, ((uint8 a) c) b, string indexed hashed)"
		    - "Empty()"
		    - "Twice(uint8 a)"
		    - "Twice(bytes4 a)"
		    - "%s(fixed128x18 %[2]s, %s)"
		`, token, strings.Repeat("Long", 50), strings.Repeat("(", 16)+"uint8 a"+strings.Repeat(") a", 16))
)

const wantOrder = `{
	"order": {"maker": "%s", "legs": [{"amount": "-1267650600228229401496703205376", "note": "\"é\"", "flags": [true, false]}, {"amount": "0", "note": "", "flags": []}]},
	"limit": "-9007199254740993", "grid": [["1", "2"], []], "cursor": ["a,b", "\"}\\"], "args": 7}`

func TestAnyABI(t *testing.T) {
	w := newWorld(t)
	type leg struct {
		Name0 *big.Int
		Name1 string
		Name2 []bool
	}
	order := struct {
		Name0 [20]byte
		Name1 []leg
	}{alice, []leg{{new(big.Int).Lsh(big.NewInt(-1), 100), `"é"`, []bool{true, false}}, {new(big.Int), "", nil}}}
	w.MineLogs(emit("Order((address,(int256,string,bool[])[]),int64,uint8[][],string[],uint24)",
		order, int64(-1<<53-1), [][]uint8{{1, 2}, {}}, []string{"a,b", `"}\`}, big.NewInt(7)))
	for _, text := range texts {
		odd := struct{ Name0, Name1 uint8 }{1, 2}
		bare := struct {
			Name0 uint8
			Name1 string
		}{3, text}
		w.MineLogs(emit("Info((uint8,uint8),(uint8,string),string,int256)", odd, bare, text, big.NewInt(-5)))
	}
	one := fakechain.Word(1).Bytes()
	w.MineLogs(emit("InfoConnection(uint8,uint8,uint8,uint8)", uint8(1), uint8(2), uint8(3), uint8(4)), emit("Empty()"),
		emit("Twice(uint8)", uint8(1)), emit("Twice(bytes4)", [4]byte{1}),
		fakechain.Event(token, append(one, one...), fakechain.Topic("Info_Filter((uint8),((uint8)),string)"), fakechain.Word(9)),
		fakechain.Event(token, append(one, one...), fakechain.Topic(strings.Repeat("Long", 50)+"(fixed128x18,"+strings.Repeat("(", 16)+"uint8"+strings.Repeat(")", 17))))
	w.MineEmpty(fakechain.DefaultFinalityDepth)
	w.follow(oddContracts)
	w.AwaitRows(`SELECT last_finalized_block FROM indexer_checkpoints`, fmt.Sprint(w.Finalized()))

	w.run("values", testValues)
	w.run("one JSON everywhere", testSameJSON)
	w.run("OpenAPI", testOpenAPI)
	w.run("CSV", testCSV)
}

func testValues(w *world) {
	const path = "/v1/events/page/order?"
	row := w.page(path).Items[0]
	for name, want := range parse[object](w.t, fmt.Appendf(nil, wantOrder, harness.Hex(alice))) {
		assert.Equal(w.t, want, row[name], name)
	}
	for filter, count := range map[string]int{
		"args.limit=-9007199254740993": 1, "args.limit=-9007199254740992": 0, "args=7": 1, "args.gt=7": 0, "args.args.lte=7": 1,
		"args.cursor=" + url.QueryEscape(`["a,b", "\"}\\"]`): 1, "args.cursor=[]": 0, "cursor.has=a,b": 1, "cursor.has=a": 0,
		"grid=" + url.QueryEscape(`[["1","2"],[]]`): 1, "grid=[]": 0,
	} {
		assert.Len(w.t, w.page(path+filter).Items, count, filter)
	}
	for _, text := range texts {
		assert.Equal(w.t, []string{text}, columns(w.all("/v1/events/page/info?text="+url.QueryEscape(text)), "text"))
	}
	w.refused(path+"grid=[", http.StatusBadRequest, "grid")
	w.refused(path+"args.cursor=a", http.StatusBadRequest, "args.cursor")
	assert.Len(w.t, w.list(`{ list: page_order(where: {cursor: {eq: ["a,b", "\"}\\"]}, grid: {eq: [["1", "2"], []]}}) { nodes { args } } }`, nil).Nodes, 1)
}

type typeRef struct {
	Name   string
	OfType *typeRef
}

// fieldsOf returns the names of a type's fields, and those of their types.
func (w *world) fieldsOf(typ string) map[string]string {
	a := w.graph(`query($t: String!) { t: __type(name: $t) { fields { name type { name ofType { name ofType { name ofType { name ofType { name ofType { name } } } } } } } } }`, object{"t": typ})
	require.Empty(w.t, a.Errors)
	fields := map[string]string{}
	for _, f := range parse[struct {
		T struct {
			Fields []struct {
				Name string
				Type *typeRef
			}
		}
	}](w.t, a.Data).T.Fields {
		for f.Type.OfType != nil {
			f.Type = f.Type.OfType
		}
		fields[f.Name] = f.Type.Name
	}
	return fields
}

// selectAll selects all that a type has, as a client that has only the schema would.
func (w *world) selectAll(typ string) (selection string) {
	for name, typ := range w.fieldsOf(typ) {
		selection += " " + name + w.selectAll(typ)
	}
	if selection == "" {
		return ""
	}
	return " {" + selection + " }"
}

type listed struct{ View, Path, Contract, Event string }

func (w *world) catalog() (events, all []listed) {
	c := parse[struct{ Events, Rollups, Others []listed }](w.t, w.get("/v1/catalog").body)
	return c.Events, append(append(c.Rollups, c.Others...), c.Events...)
}

func testSameJSON(w *world) {
	events, _ := w.catalog()
	require.Len(w.t, events, 8)
	for _, e := range events {
		rest := w.page(e.Path).Items
		require.NotEmpty(w.t, rest, e.View)
		all := w.selectAll(w.fieldsOf(w.fieldsOf("Query")[e.View])["nodes"])
		assert.Equal(w.t, rest, w.list("{ list: "+e.View+" { nodes"+all+" } }", nil).Nodes)
		assert.Equal(w.t, rest[0], nextMessage(w.t, w.events(http.MethodPost, "/graphql", "subscription { m: "+e.View+`(from: "start") { data`+all+" } }")).Data)
		assert.Equal(w.t, rest[0], parse[message](w.t, w.events(http.MethodGet, "/v1/stream?from=start&events="+e.Contract+"/"+e.Event, "")()).Data)
		assert.Equal(w.t, rest[0], parse[object](w.t, w.get(e.Path+"?format=ndjson").body))
	}
	assert.JSONEq(w.t, `{"page_order":{"nodes":[{"order":{"legs":[{"flags":[true,false]},{"flags":[]}]}}]}}`,
		string(w.graph(`{ page_order { nodes { order { legs { flags } } } } }`, nil).Data))
}

// checkAgainstOpenAPI validates the document, and then requests and their answers by it.
func (w *world) checkAgainstOpenAPI(paths ...string) {
	doc := must.Get(openapi3.NewLoader().LoadFromData(w.get("/openapi.json").body))
	require.NoError(w.t, doc.Validate(w.t.Context()))
	router := must.Get(legacy.NewRouter(doc))
	for _, path := range paths {
		r := w.get(path)
		route, variables, err := router.FindRoute(r.Request)
		require.NoError(w.t, err, path)
		for name := range r.Request.URL.Query() {
			assert.NotNil(w.t, route.Operation.Parameters.GetByInAndName("query", name), name)
		}
		request := &openapi3filter.RequestValidationInput{Request: r.Request, Route: route, PathParams: variables}
		assert.Equal(w.t, r.StatusCode == http.StatusOK, openapi3filter.ValidateRequest(w.t.Context(), request) == nil, path)
		response := &openapi3filter.ResponseValidationInput{RequestValidationInput: request, Status: r.StatusCode, Header: r.Header}
		assert.NoError(w.t, openapi3filter.ValidateResponse(w.t.Context(), response.SetBodyBytes(r.body)), path)
	}
}

func testOpenAPI(w *world) {
	paths := []string{"/v1/catalog", "/v1/activity?buckets=3", "/v1/logs?limit=0", "/v1/events/page/order?args.limit=1&limit.gt=0&args=1&args=2&cursor.has=a"}
	_, all := w.catalog()
	for _, e := range all {
		paths = append(paths, e.Path, e.Path+"?limit=1&order=desc")
	}
	w.checkAgainstOpenAPI(paths...)
}

func testCSV(w *world) {
	r := w.get("/v1/events/page/info?format=csv")
	assert.Equal(w.t, `attachment; filename="page_info.csv"`, r.Header.Get("Content-Disposition"))
	records := must.Get(csv.NewReader(strings.NewReader(string(r.body))).ReadAll())
	require.Len(w.t, records, 1+len(texts))
	assert.Equal(w.t, []string{"finalized", "odd", "bare", "text", "change", "tx_from"}, records[0][9:])
	for i, text := range texts {
		if i >= len(texts)-len(formulas) {
			text = "'" + text
		}
		assert.Equal(w.t, []string{text, "-5"}, records[1+i][12:14])
		assert.JSONEq(w.t, `{"$a": "1", "__b": "2"}`, records[1+i][10])
	}
}
