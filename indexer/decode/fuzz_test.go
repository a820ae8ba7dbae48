package decode

import (
	"encoding/json"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/ethereum/go-ethereum/accounts/abi"
	"github.com/stretchr/testify/require"

	"github.com/chainindexer/chainindexer/test/must"
)

// inGoEthereum reports whether go-ethereum has the type, and a value of it is small enough to make up.
func (t *abiType) inGoEthereum() bool {
	return t.kind != kindDecimal && t.canonical != "function" && t.bodySize <= 16*wordSize && t.nesting <= 4 &&
		(t.element == nil || t.element.inGoEthereum()) &&
		!slices.ContainsFunc(t.components, func(c argument) bool { return !c.typ.inGoEthereum() })
}

// FuzzAnyEvent requires, for any signature, go-ethereum's topic and the values that go-ethereum encoded. With one byte
// of the log changed, it requires a misfit or fields whose size is bounded by the log's.
func FuzzAnyEvent(f *testing.F) {
	for i, signature := range append(fuzzedEvents, transfer, orderFulfilled, "E(string indexed,bytes4[2] a,int8 indexed) anonymous") {
		f.Add(signature, uint64(i), uint16(32*i+31), byte(32))
	}
	f.Fuzz(func(t *testing.T, signature string, seed uint64, at uint16, change byte) {
		e, err := ParseEvent(signature)
		if err != nil || slices.ContainsFunc(e.inputs, func(in argument) bool { return !in.typ.inGoEthereum() }) {
			return
		}
		var inputs abi.Arguments
		for _, in := range e.inputs {
			inputs = append(inputs, gethArgument(in.typ))
		}
		require.Equal(t, abi.NewEvent(e.Name, e.Name, e.Anonymous, inputs).ID, e.Topic0)

		row := randomRow(rand.New(rand.NewPCG(seed, seed)), e)
		log := logOf(e, row...)
		got, err := decoded(e, log)
		require.NoError(t, err)
		require.Equal(t, row, got)

		if len(log.Data) > 0 {
			log.Data[int(at)%len(log.Data)] ^= change
		}
		fields, err := e.AppendFields(nil, log)
		if err != nil {
			require.ErrorIs(t, err, ErrMisfit)
		}
		const mostForAWord = 6 * wordSize // a string of control characters, in JSON
		words := maxRereads*len(log.Data)/wordSize + len(e.inputs)
		require.LessOrEqual(t, len(fields), words*(mostForAWord+len(e.Layout)))
	})
}

// FuzzArtifact requires that a bare ABI gives the events that go-ethereum finds, and the same ones inside each wrapper.
func FuzzArtifact(f *testing.F) {
	const wrapperLevels = 4 // the most that are added below
	f.Add(tokenJSON)
	f.Add(`[{"type":"event","name":"E","anonymous":true,"inputs":[{"name":"a","type":"tuple[2][]","indexed":true,"components":[{"name":"b","type":"int8"}]}]}]`)
	f.Fuzz(func(t *testing.T, text string) {
		bare, err := Load(Source{JSON: text})
		if err != nil || !json.Valid([]byte(text)) || (&ABI{}).addDocument(text, wrapperLevels) != nil {
			return
		}
		quoted := string(must.Get(json.Marshal(text)))
		for _, wrapped := range []string{`{"abi":` + text + `}`, `{"result":[{"ABI":` + quoted + `}]}`, "\ufeff" + text + "\r\n"} {
			again, err := Load(Source{JSON: wrapped})
			require.NoError(t, err)
			require.Equal(t, bare.list(true), again.list(true))
		}
		oracle, err := abi.JSON(strings.NewReader(text))
		if err != nil {
			return
		}
		for _, want := range oracle.Events {
			require.True(t, slices.ContainsFunc(bare.Events, func(e *Event) bool {
				return e.Name == want.RawName && e.Anonymous == want.Anonymous &&
					slices.EqualFunc(e.inputs, want.Inputs, func(in argument, w abi.Argument) bool {
						return in.indexed == w.Indexed && in.typ.canonical == canonicalOf(w.Type)
					})
			}), "%s is missing", want)
		}
	})
}

// canonicalOf tidies a type, which go-ethereum keeps as it was spelt.
func canonicalOf(t abi.Type) string {
	return must.Get(ParseEvent("E(" + strings.ReplaceAll(t.String(), ";", "") + "\n)")).inputs[0].typ.canonical
}
