package decode

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/ethereum/go-ethereum/accounts/abi"
	"github.com/ethereum/go-ethereum/common"
	"github.com/stretchr/testify/require"

	"github.com/chainindexer/chainindexer/indexer/chain"
	"github.com/chainindexer/chainindexer/test/must"
)

func TestTransfersFitOnlyTheirOwnLayout(t *testing.T) {
	events := must.Get(Load(Source{Signatures: []string{
		"Transfer(address,address,uint256)", transfer, "Transfer(address indexed,address indexed,uint256 indexed)",
	}})).Events
	require.Len(t, events, 3)
	for _, emitted := range events {
		for _, offered := range events {
			row, err := decoded(offered, logOf(emitted, alice, bob, "7"))
			if offered == emitted {
				require.Equal(t, list{alice, bob, "7"}, row)
			} else {
				require.ErrorIs(t, err, ErrMisfit)
			}
		}
	}
}

func TestMisfitsLeaveTheBufferAlone(t *testing.T) {
	for name, c := range map[string]struct {
		types string
		data  []byte
	}{
		"no data":                  {"uint256", nil},
		"a short word":             {"uint8,uint256", words(1, 2)[:63]},
		"a dirty address":          {"uint8,address", words(1, "0x01"+alice[2:])},
		"a uint8 of 256":           {"uint8", words(256)},
		"an int8 of 128":           {"int8", words(128)},
		"an int8 of -129":          {"int8", words(-129)},
		"a bool of 2":              {"bool", words(2)},
		"a dirty bytes31":          {"bytes31", words(1)},
		"a dirty element":          {"uint8[]", words(32, 2, 1, 256)},
		"a dirty component":        {"(uint8,bool)", words(1, 2)},
		"an offset to itself":      {"string", words(0)},
		"an offset past the end":   {"string", words(64, 0)},
		"an offset above 64 bits":  {"string", words("0x10000000000000020", 0)},
		"a length past the end":    {"bytes", words(32, 33, 0)},
		"a length that overflows":  {"uint256[]", words(32, 1<<59, 0)},
		"too few elements":         {"uint256[]", words(32, 2, 0)},
		"a tuple cut short":        {"(uint8,uint8,string)", words(32, 1)},
		"an element that loops":    {"uint8[][]", words(32, 1, 0)},
		"offsets that all overlap": {"uint8" + strings.Repeat("[]", 12), overlapping(12, 20)},
	} {
		e := must.Get(ParseEvent("E(" + c.types + ")"))
		buf, err := e.AppendFields([]byte("kept"), rawLog(c.data, e.Topic0))
		require.ErrorIs(t, err, ErrMisfit, name)
		require.Equal(t, "kept", string(buf), name)
		require.LessOrEqual(t, cap(buf), 64+8*len(c.data), name)
	}

	e := must.Get(ParseEvent(transfer))
	for _, log := range []*chain.Log{
		rawLog(words(1), topic(1), topic(alice), topic(bob)),
		rawLog(words(1), e.Topic0, topic(alice), topic(-1)),
		rawLog(words(1)),
	} {
		_, err := e.AppendFields(nil, log)
		require.ErrorIs(t, err, ErrMisfit)
	}
}

// overlapping encodes nested arrays in which all the elements of a level share one array: width^depth values.
func overlapping(depth, width int) []byte {
	level := slices.Concat(words(width), bytes.Repeat(words(width*wordSize), width))
	return slices.Concat(words(32), bytes.Repeat(level, depth-1), words(0))
}

func TestSloppyLogsDecode(t *testing.T) {
	for name, c := range map[string]struct {
		types string
		data  []byte
		want  list
	}{
		"trailing data":  {"uint256", append(words(1, 2), 3), list{"1"}},
		"no padding":     {"string", append(words(32, 2), "hi"...), list{"hi"}},
		"dirty padding":  {"bytes", words(32, 1, -1), list{"0xff"}},
		"a shared value": {"uint8[],uint8[]", words(64, 64, 1, 7), list{list{"7"}, list{"7"}}},
		"a gap":          {"uint8[]", words(64, -1, 1, 7), list{list{"7"}}},
	} {
		e := must.Get(ParseEvent("E(" + c.types + ")"))
		row, err := decoded(e, rawLog(c.data, e.Topic0))
		require.NoError(t, err, name)
		require.Equal(t, c.want, row, name)
	}
}

func TestAnonymousEventsTakeOnlyTheirExactShape(t *testing.T) {
	events := must.Get(Load(Source{Signatures: []string{
		transfer, "Note(bytes32 indexed, address indexed, address indexed, uint256) anonymous",
	}})).Events
	note, named := events[0], events[1]
	require.Equal(t, []int{0, 1, 2, -1}, []int{note.Columns[0].Topic, note.Columns[1].Topic, note.Columns[2].Topic, note.Columns[3].Topic})

	log := logOf(note, topic(1).Hex(), alice, bob, "7")
	require.Equal(t, list{topic(1).Hex(), alice, bob, "7"}, must.Get(decoded(note, log)))

	log.Data = words(7, 8)
	_, err := decoded(note, log)
	require.ErrorIs(t, err, ErrMisfit, "data left over")
	_, err = decoded(note, logOf(named, alice, bob, "7"))
	require.ErrorIs(t, err, ErrMisfit, "the log of another event in the ABI")
}

func TestAddresses(t *testing.T) {
	e := must.Get(ParseEvent("Made(address indexed a, address[] indexed hashed, uint8 n, address[2] pair, address newPool, address[] many)"))
	log := logOf(e, alice, topic(1).Hex(), "1", list{bob, alice}, bob, list{alice, alice, bob})
	misfit := *log
	misfit.Data = slices.Concat(words(256), log.Data[wordSize:])
	a, b := common.HexToAddress(alice), common.HexToAddress(bob)
	for argument, want := range map[string][]chain.Address{"a": {a}, "pair": {b, a}, "newPool": {b}, "new_pool": {b}, "many": {a, a, b}} {
		read := must.Get(e.Addresses(argument))
		require.Equal(t, want, read(log), argument)
		require.Nil(t, read(&misfit), argument)
	}
	for argument, message := range map[string]string{"n": "has type uint8", "hashed": "only a hash", "pool": "new_pool"} {
		_, err := e.Addresses(argument)
		require.ErrorContains(t, err, message)
	}
}

func TestAppendFieldsDoesNotAllocate(t *testing.T) {
	r, buf := rand.New(rand.NewPCG(4, 4)), make([]byte, 0, 1<<16)
	for _, signature := range fuzzedEvents {
		e := must.Get(ParseEvent(signature))
		log := logOf(e, randomRow(r, e)...)
		require.Zero(t, testing.AllocsPerRun(10, func() { must.Get(e.AppendFields(buf, log)) }), signature)
	}
}

var fuzzedEvents = []string{
	"E(uint256,int256,int24,uint56,address,bool,bytes4)",
	"E(string,bytes,string[],int64[2])",
	"E((string,uint256[],(address,bool))[])",
	"E(int72[][2][],(bytes b,int256 i)[2])",
}

// FuzzAppendFields requires that whatever is decoded is what go-ethereum, which refuses less, decodes.
func FuzzAppendFields(f *testing.F) {
	r := rand.New(rand.NewPCG(5, 5))
	var events []*Event
	var oracles []abi.Arguments
	for i, signature := range fuzzedEvents {
		e := must.Get(ParseEvent(signature))
		var oracle abi.Arguments
		for _, in := range e.inputs {
			oracle = append(oracle, gethArgument(in.typ))
		}
		events, oracles = append(events, e), append(oracles, oracle)
		for range 5 {
			f.Add(uint8(i), logOf(e, randomRow(r, e)...).Data)
		}
		f.Add(uint8(i), overlapping(3, 4))
	}
	f.Fuzz(func(t *testing.T, which uint8, data []byte) {
		e, oracle := events[int(which)%len(events)], oracles[int(which)%len(events)]
		got, err := decoded(e, rawLog(slices.Clip(data), e.Topic0))
		if err != nil {
			require.ErrorIs(t, err, ErrMisfit)
			return
		}
		want, err := oracle.Unpack(data)
		require.NoError(t, err)
		require.Equal(t, plainRow(e, want), got)
	})
}

func BenchmarkAppendFields(b *testing.B) {
	const ether, zero = "1250000000000000000", "0x0000000000000000000000000000000000000000"
	swap := must.Get(must.Get(Load(Source{Standard: "uniswap-v3-pool"})).Select([]string{"Swap"}))[0]
	payment := func(amount string) list { return list{"0", zero, "0", amount, alice} }
	for _, c := range []struct {
		event *Event
		row   list
	}{
		{must.Get(ParseEvent(transfer)), list{alice, bob, ether}},
		{must.Get(ParseEvent("LargestTransfer" + transfer[len("Transfer"):])), list{alice, bob, maxUint256}},
		{swap, list{alice, bob, "-2312345678", ether, "1842951838022429395203764698189635", "21737294847328917432", "201100"}},
		{must.Get(ParseEvent(orderFulfilled)), list{
			fmt.Sprintf("0x%064x", 1), alice, bob, alice, list{list{"2", bob, "7341", "1"}},
			list{payment(ether), payment("31250000000000000"), payment("62500000000000000")},
		}},
	} {
		b.Run(c.event.Name, func(b *testing.B) {
			log, buf := logOf(c.event, c.row...), make([]byte, 0, 4096)
			b.SetBytes(int64(len(log.Data) + wordSize*int(log.TopicCount)))
			b.ReportAllocs()
			for b.Loop() {
				if _, err := c.event.AppendFields(buf, log); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
