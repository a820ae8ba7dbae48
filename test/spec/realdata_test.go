package spec_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/ethereum/go-ethereum/accounts/abi"
	"github.com/ethereum/go-ethereum/common/hexutil"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/chainindexer/chainindexer/indexer/chain"
	"github.com/chainindexer/chainindexer/test/fakechain"
	"github.com/chainindexer/chainindexer/test/must"
	"github.com/chainindexer/chainindexer/test/realdata"
)

type vector struct {
	ABI, Type     string
	Event         json.RawMessage
	Topics        []chain.Hash
	Data, Encoded hexutil.Bytes
	Value         any
	Expected      list
}

func vectors(t *testing.T, name string) (all []vector) {
	require.NoError(t, json.Unmarshal(realdata.Read(t, "vectors/"+name), &all))
	require.NotEmpty(t, all)
	return all
}

// roundTrip is contracts whose names start with c, and logs that are each to give one row in their views.
type roundTrip struct {
	contracts, documents []string
	logs                 []fakechain.Log
	inputs               []abi.Arguments
	want                 []list
}

func (r *roundTrip) contract(fields string, args ...any) chain.Address {
	n := len(r.contracts)
	address := fakechain.Address(uint64(n))
	r.contracts = append(r.contracts, fmt.Sprintf("{name: c%d, addresses: [%q], %s}", n, address, fmt.Sprintf(fields, args...)))
	return address
}

func (r *roundTrip) log(l fakechain.Log, inputs abi.Arguments, want list) {
	r.logs, r.inputs, r.want = append(r.logs, l), append(r.inputs, inputs), append(r.want, plainRow(inputs, want))
}

func (r *roundTrip) check(w *world) {
	w.MineLogs(r.logs...)
	w.bury()
	w.sync("contracts: [%s]%s", strings.Join(r.contracts, ", "), strings.Join(r.documents, ""))
	got := w.arguments(`^c\d+_`)
	require.Len(w.t, got, len(r.logs))
	for i, l := range w.Logs() {
		assert.Equal(w.t, r.want[i], plainRow(r.inputs[i], got[l.TxHash]), "log %d", i)
	}
}

func TestEventVectorsOfEthers(t *testing.T) {
	var r roundTrip
	for _, v := range vectors(t, "ethers-contract-events.json") {
		text := "[" + string(v.Event) + "]"
		address := r.contract("abi: {json: %q}, indexes: []", text)
		for _, e := range must.Get(abi.JSON(strings.NewReader(text))).Events {
			r.log(fakechain.Event(address, v.Data, v.Topics...), e.Inputs, v.Expected)
		}
	}
	r.check(newWorld(t))
}

func TestTupleVectorsOfEthers(t *testing.T) {
	var r roundTrip
	bareInteger := regexp.MustCompile(`int\b`)
	for _, v := range vectors(t, "ethers-abi-tuples.json") {
		signature := "E(" + v.Type + ")"
		address := r.contract("abi: {signatures: [%q]}, indexes: []", signature)
		r.log(fakechain.Event(address, v.Encoded, fakechain.Topic(bareInteger.ReplaceAllString(signature, "int256"))), abi.Arguments{{}}, list{v.Value})
	}
	r.check(newWorld(t))
}

func TestRealLogsAndEveryEventOfRealABIs(t *testing.T) {
	recorded := vectors(t, "real-logs.json")
	w := newWorld(t)
	var r roundTrip
	events := 0
	for i, file := range must.Get(os.ReadDir(filepath.Join(realdata.Dir(t), "abi"))) {
		text := string(realdata.Read(t, "abi/"+file.Name()))
		address := r.contract("abi: {configMapKeyRef: {name: abi%d, key: value}}", i)
		r.documents = append(r.documents, configMap(fmt.Sprint("abi", i), text))
		byName := must.Get(abi.JSON(strings.NewReader(text))).Events
		for _, name := range slices.Sorted(maps.Keys(byName)) {
			e := byName[name]
			l, row := randomLog(w.rng, address, &e)
			r.log(l, e.Inputs, row)
			events++
			for _, v := range recorded {
				if v.ABI == file.Name() && string(v.Event) == `"`+e.Sig+`"` {
					r.log(fakechain.Event(address, v.Data, v.Topics...), e.Inputs, v.Expected)
				}
			}
		}
	}
	require.Len(t, r.logs, events+len(recorded))
	r.check(w)
}
