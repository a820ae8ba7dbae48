package api_test

import (
	"fmt"
	"math/big"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/chainindexer/chainindexer/indexer/chain"
	"github.com/chainindexer/chainindexer/test/fakechain"
	"github.com/chainindexer/chainindexer/test/harness"
)

func TestREST(t *testing.T) {
	w := newWorld(t)
	for i := range uint64(5) {
		w.fork(0, 10)
		w.SetBlockSeconds(0) // so that times repeat
		w.MineLogs(fakechain.Transfer(token, alice, bob, i), fakechain.Transfer(token, bob, alice, 10+i))
		w.fork(0, 4)
		w.SetBlockSeconds(200)
	}
	w.follow("confirmations: 3\n" + tokenContract + balances)
	w.AwaitScanned(w.fork(2, 3))
	w.AwaitRows(`SELECT last_finalized_block FROM indexer_checkpoints`, fmt.Sprint(w.Finalized()))

	w.AwaitRows(`SELECT bool_and(folded > 50) FROM _rollups`, "t") // so that pages come from their tables too

	w.run("filters", testFilters)
	w.run("refusals", testRefusals)
	w.run("other lists", testOtherLists)
	w.run("activity", testActivity)
	w.run("catalog", testCatalog)
}

func testFilters(w *world) {
	type log = chain.Log
	from := func(l log) chain.Address { return chain.Address(l.Topic[1][12:]) }
	value := func(l log) uint64 { return new(big.Int).SetBytes(l.Data).Uint64() }
	sample := w.LogsIn(chain.Block(26), chain.Filter{})[0]
	early, late := w.Header(26).Time, w.Header(58).Time
	for filter, test := range map[string]func(log) bool{
		"gaps=wait":                     func(log) bool { return true },
		"from=" + alice.Hex():           func(l log) bool { return from(l) == alice },
		"args.from=" + harness.Hex(bob): func(l log) bool { return from(l) == bob },
		"from=" + harness.Hex(alice) + "&from=" + harness.Hex(bob): func(l log) bool { return from(l) == alice || from(l) == bob },
		"from.ne=" + harness.Hex(alice):                            func(l log) bool { return from(l) != alice },
		"value.gt=2&args.value.lte=12":                             func(l log) bool { return value(l) > 2 && value(l) <= 12 },
		"fromBlock=26&toBlock=41":                                  func(l log) bool { return l.BlockNumber >= 26 && l.BlockNumber <= 41 },
		"block_number.gt=26&block_number.lt=41":                    func(l log) bool { return l.BlockNumber > 26 && l.BlockNumber < 41 },
		"block_number=26&block_number=41":                          func(l log) bool { return l.BlockNumber == 26 || l.BlockNumber == 41 },
		"tx_hash=" + sample.TxHash.Hex():                           func(l log) bool { return l.TxHash == sample.TxHash },
		"contract_address=" + harness.Hex(token):                   func(log) bool { return true },
		"confirmed=true":                                           func(l log) bool { return l.BlockNumber <= w.Head().Number-3 },
		"finalized=true":                                           func(l log) bool { return l.BlockNumber <= w.Finalized() },
		"finalized=false":                                          func(l log) bool { return l.BlockNumber > w.Finalized() },
		fmt.Sprint("block_time.lt=", early):                        func(l log) bool { return l.BlockTime < early },
		fmt.Sprintf("fromTime=%d&toTime=%s", early, time.Unix(int64(late), 0).UTC().Format(time.RFC3339)): func(l log) bool {
			return l.BlockTime >= early && l.BlockTime <= late
		},
	} {
		want := w.truth(test)
		require.NotEmpty(w.t, want, filter)
		assert.Equal(w.t, want, lines(w.all(transfers+"?limit=7&"+filter)), filter)
		slices.Reverse(want)
		assert.Equal(w.t, want, lines(w.all(transfers+"?limit=31&order=desc&"+filter)), filter)
	}
	head := int64(w.Head().Number)
	assert.Equal(w.t, page{Items: []object{}, WholeThrough: head, IndexedBlock: head}, w.page(transfers+"?contract_address="+harness.Hex(other)))
	assert.Nil(w.t, w.page(transfers+"?limit=5&from="+harness.Hex(alice)).Next, "a full last page has no cursor")
	assert.Len(w.t, w.page(transfers).Items, 100)
}

func testRefusals(w *world) {
	cursor := *w.page(transfers + "?limit=1").Next
	mistyped := strings.Replace(strings.ToUpper(harness.Hex(alice)), "X", "x", 1)
	mistyped = mistyped[:22] + strings.ToLower(mistyped[22:])
	for parameters, mention := range map[string]string{
		"limit=0": "limit", "limit=1001": "limit", "limit=": "limit", "limit=1&limit=2": "limit is given more than once",
		"order=up": "order", "gaps=no": "gaps", "format=xml": "format", "format=csv&limit=5": "limit", "colour=red": `"colour"`, "a=%zz": "%zz",
		"fromBlock=-1": "fromBlock", "toBlock=soon": "toBlock", "fromBlock=1&fromBlock=2": "fromBlock is given more than once",
		"toBlock=99999999999999999999": "toBlock", "fromTime=noon": "fromTime", "finalized=yes": "finalized", "tx_hash=0x12": "tx_hash",
		"from=0x12": "instead of 20", "from=" + mistyped: "checksum", "from=1%27%20OR%201=1": "from", "from=%00": "from",
		"value=1.5": "value", "value=1e9": "value", "value.like=1": "value.like", "finalized.gt=true": "finalized.gt", "tx_index=3000000000": "tx_index",
		strings.Repeat("value=1&", 1001): "value has too many",
		"cursor=x":                       "cursor", "cursor=" + cursor[1:]: "cursor", "order=desc&cursor=" + cursor: "cursor", "value=1&cursor=" + cursor: "cursor",
	} {
		w.refused(transfers+"?"+parameters, http.StatusBadRequest, mention)
	}
	w.refused("/v1/events/token/approval?cursor="+cursor, http.StatusBadRequest, "cursor")
	w.refused("/v1/activity?buckets=501", http.StatusBadRequest, "buckets")
	w.refused("/v1/activity?event=token/mint", http.StatusBadRequest, "token/mint")
	w.refused("/v1/catalog?limit=1", http.StatusBadRequest, "limit")
	w.refused("/v1/events/token/mint", http.StatusNotFound, "token/mint")
	w.refused("/v1/pools/0x1/hours", http.StatusBadRequest, "pool")
	assert.Equal(w.t, http.StatusMethodNotAllowed, w.send(http.MethodDelete, transfers, nil).StatusCode)
}

func testOtherLists(w *world) {
	for _, list := range []struct{ path, columns, sql string }{
		{"logs?address=" + harness.Hex(token), "block_number log_index data", `SELECT block_number, log_index, hex(data) FROM raw_logs ORDER BY 1, tx_index, 2`},
		{"logs?topic1=" + fakechain.AddressWord(bob).Hex(), "tx_hash", `SELECT hex(tx_hash) FROM token_transfer WHERE "from" = bytes('` + harness.Hex(bob) + `') ORDER BY block_number`},
		{"blocks?fromBlock=20", "block_number block_hash", `SELECT block_number, hex(block_hash) FROM blocks WHERE block_number >= 20 ORDER BY 1`},
		{"coverage?contract=token", "from_block to_block level", `SELECT from_block, to_block, level FROM coverage ORDER BY 1`},
		{"reorgs?kind=reorg", "id depth", `SELECT id, depth FROM reorgs ORDER BY 1`},
		{"rollups/balances?balance.lt=0", "account balance", `SELECT hex(account), balance FROM balances WHERE balance < 0 ORDER BY account`},
		{"rollups/balances?how+many%3F+100%25.gt=3", "account", `SELECT hex(account) FROM balances WHERE "how many? 100%" > 3 ORDER BY account`},
		{"rollups/hourly?fromTime=2023-01-01", "value", `SELECT value FROM hourly ORDER BY bucket`},
		{"rollups/balances?", "account balance", `SELECT hex(account), balance FROM balances ORDER BY account`},
		{"rollups/balances?account.lt=" + harness.Hex(bob), "account", `SELECT hex(account) FROM balances WHERE account < bytes('` + harness.Hex(bob) + `') ORDER BY account`},
		{"rollups/flows?", "from value", `SELECT hex("from"), value FROM flows ORDER BY "from", bucket`},
		{"rollups/total?", "value", `SELECT value FROM total`},
	} {
		want, names := w.Rows(list.sql), strings.Fields(list.columns)
		require.NotEmpty(w.t, want, list.sql)
		limit := fmt.Sprint("&limit=", len(want)/4+1)
		assert.Equal(w.t, want, columns(w.all("/v1/"+list.path+limit), names...), list.path)
		slices.Reverse(want)
		assert.Equal(w.t, want, columns(w.all("/v1/"+list.path+limit+"&order=desc"), names...), list.path)
	}
	w.refused("/v1/rollups/balances?account=0x12", http.StatusBadRequest, "account")
}

type activity struct {
	Items []struct {
		Time      time.Time
		Count     int
		Estimated bool
	}
	BucketSeconds uint64
}

func testActivity(w *world) {
	for _, parameters := range []string{"", "event=token/transfer", fmt.Sprint("event=token/transfer&fromTime=", w.Header(26).Time)} {
		a := parse[activity](w.t, w.get("/v1/activity?buckets=9&"+parameters).body)
		require.Len(w.t, a.Items, 9)
		total := 0
		for _, bucket := range a.Items {
			start := uint64(bucket.Time.Unix())
			assert.Len(w.t, w.truth(func(l chain.Log) bool { return l.BlockTime >= start && l.BlockTime < start+a.BucketSeconds }), bucket.Count)
			assert.False(w.t, bucket.Estimated)
			total += bucket.Count
		}
		assert.Len(w.t, w.truth(func(l chain.Log) bool { return l.BlockTime >= uint64(a.Items[0].Time.Unix()) }), total)
	}
}

func testCatalog(w *world) {
	type entry struct {
		Path    string
		Columns []object
	}
	c := parse[struct {
		Name                    string
		ChainID                 int
		Pools                   bool
		Contracts               []object
		Events, Rollups, Others []entry
	}](w.t, w.get("/v1/catalog").body)
	assert.Equal(w.t, "test 31337 false [token|0|<nil>]", fmt.Sprintf("%s %d %t %s", c.Name, c.ChainID, c.Pools, columns(c.Contracts, "name", "startBlock", "endBlock")))
	assert.Equal(w.t, transfers, c.Events[1].Path)
	assert.Equal(w.t, object{"name": "from", "type": "Bytes", "abiType": "address", "argument": true, "indexed": true}, c.Events[1].Columns[10])
	assert.Len(w.t, c.Rollups, 4)
	for _, e := range slices.Concat(c.Events, c.Rollups, c.Others) {
		w.page(e.Path)
	}
}
