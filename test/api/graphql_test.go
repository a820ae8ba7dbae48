package api_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/99designs/gqlgen/graphql/introspection"
	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/chainindexer/chainindexer/test/fakechain"
	"github.com/chainindexer/chainindexer/test/harness"
)

const transferFields = "block_number block_time block_hash tx_index log_index tx_hash contract_address from to value"

type answer struct {
	Data   json.RawMessage
	Errors []struct {
		Message    string
		Extensions object
	}
}

func document(query string, variables object) *bytes.Reader {
	body, _ := json.Marshal(object{"query": query, "variables": variables})
	return bytes.NewReader(body)
}

func (w *world) graph(query string, variables object) answer {
	w.t.Helper()
	return parse[answer](w.t, w.send(http.MethodPost, "/graphql", document(query, variables)).body)
}

type connection struct {
	Nodes []object
	Edges []struct {
		Cursor string
		Node   object
	}
	PageInfo struct {
		HasNextPage bool
		EndCursor   string
	}
}

// list returns the field that a query calls list.
func (w *world) list(query string, variables object) connection {
	w.t.Helper()
	a := w.graph(query, variables)
	require.Empty(w.t, a.Errors, query)
	return parse[struct{ List connection }](w.t, a.Data).List
}

// events returns a function that reads the data of the next server-sent event.
func (w *world) events(method, path, query string) func() []byte {
	sub := *w
	sub.header = w.header.Clone()
	sub.header.Set("Accept", "text/event-stream")
	response := sub.open(method, path, document(query, nil)) //nolint:bodyclose // the stream closes it
	stream := harness.ReadEvents(response.Body)
	w.t.Cleanup(stream.Close)
	require.Equal(w.t, http.StatusOK, response.StatusCode)
	return func() []byte {
		data, err := stream.Next()
		require.NoError(w.t, err)
		return data
	}
}

type socket struct {
	*websocket.Conn
	t *testing.T
}

// dial opens a WebSocket of graphql-transport-ws, and sends its first message.
func (w *world) dial(payload object) (socket, error) {
	options := &websocket.DialOptions{Subprotocols: []string{"graphql-transport-ws"}, HTTPHeader: w.header}
	conn, _, err := websocket.Dial(w.t.Context(), "ws://"+w.Address("listen")+"/graphql", options) //nolint:bodyclose // the library does
	if err != nil {
		return socket{}, err
	}
	w.t.Cleanup(func() { conn.CloseNow() })
	s := socket{conn, w.t}
	s.send(object{"type": "connection_init", "payload": payload})
	var ack object
	if err := wsjson.Read(w.t.Context(), conn, &ack); err != nil {
		return s, err
	}
	return s, harness.Expect(ack["type"] == "connection_ack", "an acknowledgement")
}

func (s socket) send(message object) {
	require.NoError(s.t, wsjson.Write(s.t.Context(), s.Conn, message))
}

// subscribe returns a function that reads the next result.
func (s socket) subscribe(query string) func() []byte {
	s.send(object{"type": "subscribe", "id": "1", "payload": object{"query": query}})
	return func() []byte {
		for {
			var message struct {
				Type    string
				Payload json.RawMessage
			}
			require.NoError(s.t, wsjson.Read(s.t.Context(), s.Conn, &message))
			if message.Type != "pong" {
				require.Equal(s.t, "next", message.Type, "%s", message.Payload)
				return message.Payload
			}
		}
	}
}

func TestGraphQL(t *testing.T) {
	w := newWorld(t)
	for i := range uint64(4) {
		w.fork(0, 10)
		w.MineLogs(fakechain.Transfer(token, alice, bob, i), fakechain.Transfer(token, bob, alice, 10+i))
	}
	w.follow(tokenContract + balances)
	w.AwaitRows(`SELECT last_finalized_block FROM indexer_checkpoints`, fmt.Sprint(w.Finalized()))
	w.run("connections", testConnections)
	w.run("language", testLanguage)
	w.run("limits", testGraphRefusals)
	w.run("subscriptions", testSubscriptions)
}

func testConnections(w *world) {
	for arguments, parameters := range map[string]string{
		`order: desc`: "order=desc",
		`where: {from: {eq: $alice}, value: {gte: 1, notIn: ["2", "7"], ne: 9}}`: "from=" + harness.Hex(alice) + "&value.gte=1&value.ne=2",
		`where: {to: {in: [$alice, "` + harness.Hex(bob) + `"]}}, fromBlock: 20`: "to=" + harness.Hex(alice) + "&to=" + harness.Hex(bob) + "&fromBlock=20",
		`where: {finalized: {eq: true}}, toTime: "2030-01-01"`:                   "finalized=true",
	} {
		query := `query($after: String` + map[bool]string{true: ", $alice: Bytes!"}[strings.Contains(arguments, "$alice")] + `) {
			list: token_transfer(first: 3, after: $after, ` + arguments + `) { nodes { ` + transferFields + ` } pageInfo { hasNextPage endCursor } } }`
		var rows []object
		for variables, more := (object{"alice": harness.Hex(alice)}), true; more; {
			c := w.list(query, variables)
			rows, more, variables["after"] = append(rows, c.Nodes...), c.PageInfo.HasNextPage, c.PageInfo.EndCursor
		}
		require.NotEmpty(w.t, rows)
		assert.Equal(w.t, lines(w.all(transfers+"?"+parameters)), lines(rows), arguments)
	}
	const edges = `query($after: String) { list: token_transfer(first: 4, after: $after) { edges { cursor node { tx_hash log_index } } } }`
	first := w.list(edges, nil).Edges
	assert.Equal(w.t, first[2].Node, w.list(edges, object{"after": first[1].Cursor}).Edges[0].Node)

	sums := w.list(`{ list: balances(where: {account: {eq: "`+harness.Hex(bob)+`"}}) { nodes { balance x_how_many_100 } } }`, nil)
	assert.Equal(w.t, []string{"-40|8"}, columns(sums.Nodes, "balance", "x_how_many_100"))
	logs := w.list(`{ list: raw_logs(where: {topics: {has: "`+fakechain.AddressWord(bob).Hex()+`"}}) { nodes { topics } } }`, nil)
	assert.Len(w.t, logs.Nodes, 8)
}

func testLanguage(w *world) {
	const query = `query($no: Boolean!) { __typename a: token_transfer(first: 1, fromBlock: 11) { nodes { __typename n: value ...F to @skip(if: $no) } } }
		fragment F on TokenTransfer { value ... { block_number @include(if: $no) } }`
	const want = `{"__typename":"Query","a":{"nodes":[{"__typename":"TokenTransfer","n":"0","value":"0","block_number":11}]}}`
	assert.Equal(w.t, want, string(w.graph(query, object{"no": true}).Data))
	byGet := w.get("/graphql?" + url.Values{"query": {query}, "variables": {`{"no":true}`}}.Encode())
	assert.Equal(w.t, want, string(parse[answer](w.t, byGet.body).Data))

	described := w.graph(introspection.Query, nil)
	require.Empty(w.t, described.Errors)
	assert.Contains(w.t, string(described.Data), `"subscriptionType":{"name":"Subscription"}`)
	assert.Contains(w.t, string(described.Data), `"Transfer(address,address,uint256) of token."`)
	assert.Equal(w.t, `{"a":{"kind":"ENUM","fields":null,"enumValues":[{"name":"asc"},{"name":"desc"}]},"b":null}`,
		string(w.graph(`{ a: __type(name: "Order") { kind fields { name } enumValues { name } } b: __type(name: "None") { name } }`, nil).Data))

	w.header.Set("Accept", "text/html")
	assert.Equal(w.t, "./#/graphql", w.get("/graphql").Header.Get("Location"))
}

func testGraphRefusals(w *world) {
	with := func(arguments string) string { return `{ token_transfer(` + arguments + `) { waiting } }` }
	aliases := func(count int, format string) (text string) {
		for i := range count {
			text += fmt.Sprintf(format, i)
		}
		return text
	}
	doubling := `{ ...F0 } fragment F40 on Query { __typename }`
	for i := range 40 {
		doubling += fmt.Sprintf(" fragment F%d on Query { ...F%d ...F%[2]d }", i, i+1)
	}
	for query, mention := range map[string]string{
		with("first: 0"): "first", with("first: 1001"): "first", with(`after: "x"`): "cursor", with("colour: 1"): "colour",
		with(`where: {from: {eq: "0x12"}}`): "from", with(`where: {from: {eq: null}}`): "from.eq is null", with(`where: {from: {in: []}}`): "no value",
		with(`where: {value: {gt: 1e30}}`): "as a string", with(`where: {value: {gt: 100000000000000000000}}`): "as a string",
		`{ token_mint { waiting } }`: "token_mint", `mutation { a }`: "mutation", `subscription { events { type } }`: "WebSocket",
		`{ __schema { queryType {` + strings.Repeat(" ofType {", 23) + " name" + strings.Repeat(" }", 26): "depth",
		"{" + aliases(60, " a%d: blocks { waiting }") + "}":                                               "cost",
		"{ token_transfer(first: 1000) { nodes {" + aliases(100, " a%d: value") + "} } }":                 "cost",
		"{" + strings.Repeat(" __typename", 5001) + "}":                                                   "tokens",
		doubling: "selections", `{ ...F } fragment F on Query { ...F }`: "selections",
	} {
		a := w.graph(query, nil)
		require.NotEmpty(w.t, a.Errors, "%.100s", query)
		assert.Contains(w.t, a.Errors[0].Message, mention, "%.100s", query)
	}
	assert.Equal(w.t, http.StatusRequestEntityTooLarge, w.send(http.MethodPost, "/graphql", document(strings.Repeat(" ", 257<<10), nil)).StatusCode)
}

type message struct {
	Type, Cursor string
	Live         bool
	Data         object
}

func nextMessage(t *testing.T, next func() []byte) message {
	a := parse[answer](t, next())
	require.Empty(t, a.Errors)
	return parse[struct{ M message }](t, a.Data).M
}

func testSubscriptions(w *world) {
	subscription := func(arguments string) string {
		return `subscription { m: token_transfer(where: {from: {eq: "` + harness.Hex(alice) + `"}}, ` + arguments + `) { type cursor live data { value } } }`
	}
	var cursors []string
	expect := func(next func() []byte, want ...string) {
		for _, line := range want {
			m := nextMessage(w.t, next)
			require.Equal(w.t, line, fmt.Sprint(m.Type, " ", m.Data["value"], " ", m.Live))
			cursors = append(cursors, m.Cursor)
		}
	}
	s, err := w.dial(nil)
	require.NoError(w.t, err)
	streams := []func() []byte{s.subscribe(subscription(`from: "30"`)), w.events(http.MethodPost, "/graphql", subscription(`from: "30"`))}
	for _, next := range streams {
		expect(next, "add 2 false", "add 3 false")
	}
	w.AwaitScanned(w.MineLogs(fakechain.Transfer(token, bob, alice, 5), fakechain.Transfer(token, alice, bob, 6)))
	for _, next := range streams {
		expect(next, "add 6 true")
	}
	const newest = `query($after: String) { list: token_transfer(first: 1, order: desc, after: $after) { pageInfo { endCursor } } }`
	paged := w.list(newest, nil).PageInfo.EndCursor
	w.AwaitScanned(w.Reorg(1, fakechain.BlockOf(fakechain.Transfer(token, alice, bob, 7)), fakechain.Block{}))
	for _, next := range streams {
		expect(next, "retract 6 true", "add 7 true")
	}
	assert.Equal(w.t, object{"code": "CONFLICT", "fromBlock": json.Number("45"), "toBlock": json.Number("45")},
		w.graph(newest, object{"after": paged}).Errors[0].Extensions)
	expect(w.events(http.MethodPost, "/graphql", subscription(`cursor: "`+cursors[len(cursors)-2]+`"`)), "add 7 false")

	all := w.events(http.MethodPost, "/graphql", `subscription { m: events(events: "token", from: "start") { type data } }`)
	assert.Equal(w.t, w.truth()[:1], lines([]object{nextMessage(w.t, all).Data}))
	assert.Contains(w.t, string(w.events(http.MethodPost, "/graphql", subscription(`from: "soon"`))()), "from is")
}
