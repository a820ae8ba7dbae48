package decode

import (
	"fmt"
	"strings"
	"testing"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/crypto"
	"github.com/stretchr/testify/require"

	"github.com/chainindexer/chainindexer/indexer/chain"
	"github.com/chainindexer/chainindexer/test/must"
)

func TestConditions(t *testing.T) {
	for _, c := range []struct {
		solidity       string
		in             []string
		low, high      string
		passes, misses list
	}{
		{"address", []string{common.HexToAddress(alice).Hex(), alice}, "", "", list{alice}, list{bob}},
		{"address", nil, "", "", nil, list{alice}},
		{"bool", []string{"True"}, "", "", list{true}, list{false}},
		{"bytes2", []string{"0xAB00"}, "", "", list{"0xab00"}, list{"0x00ab"}},
		{"int24", []string{"-0x10", "010", "-0"}, "", "", list{"-16", "10", "0"}, list{"16", "8"}},
		{"int256", nil, "-5", "5", list{"-5", "0", "5"}, list{"-6", "6", minInt256}},
		{"int256", nil, minInt256, "-2", list{minInt256, "-2"}, list{"-1", "0"}},
		{"uint256", nil, "0x100", "", list{"256", maxUint256}, list{"255"}},
		{"uint8", []string{"9", "1"}, "", "5", list{"1"}, list{"2", "9"}},
	} {
		for _, mark := range []string{"", " indexed"} {
			e := must.Get(ParseEvent("E(string," + c.solidity + mark + ")"))
			condition := must.Get(e.Condition(1, c.in, c.low, c.high))
			require.Equal(t, mark != "" && c.in != nil, condition.Topics != nil)
			filter := chain.Filter{Topics: [chain.MaxTopics][]chain.Hash{1: condition.Topics}}
			for _, value := range c.passes {
				log := logOf(e, "", value)
				require.True(t, condition.Holds(log) && filter.Matches(log), "%s %v", e.Layout, value)
			}
			for _, value := range c.misses {
				require.False(t, condition.Holds(logOf(e, "", value)), "%s %v", e.Layout, value)
			}
			require.False(t, condition.Holds(rawLog(nil, e.Topic0)))
		}
	}
}

func TestConditionsOnStringsAndBytes(t *testing.T) {
	e := must.Get(ParseEvent("E(string indexed, bytes indexed, string, bytes)"))
	logWith := func(text string) *chain.Log {
		hash := crypto.Keccak256Hash([]byte(text)).Hex()
		return logOf(e, hash, hash, text, fmt.Sprintf("0x%x", text))
	}
	for column, value := range []string{"hi", "0x6869", "hi", "0x6869"} {
		condition := must.Get(e.Condition(column, []string{value}, "", ""))
		require.True(t, condition.Holds(logWith("hi")))
		require.False(t, condition.Holds(logWith("hi\x00")))
	}
}

func TestBadConditions(t *testing.T) {
	for _, c := range []struct{ solidity, in, low, high, message string }{
		{"address", "0x12", "", "", `argument v of E: address "0x12" has the wrong length`},
		{"uint8", "256", "", "", `"256" is out of range for uint8`},
		{"uint256", "-1", "", "", "out of range"},
		{"uint256", "0x1" + strings.Repeat("0", 64), "", "", "out of range"},
		{"int256", minInt256[1:], "", "", "out of range"},
		{"int256", "-" + maxUint256, "", "", "out of range"},
		{"uint256", "1", "1e18", "", `min: "1e18" is not a whole number`},
		{"int8", "1", "", "128", `max: "128" is out of range`},
		{"int8", "1", "1", "-1", "min 1 is above max -1"},
		{"address", alice, "1", "", "min and max are for integers"},
		{"bool", "yes", "", "", `"yes" is neither`},
		{"bytes4", "0x12", "", "", "2 hex digits instead of 8"},
		{"bytes", "0x123", "", "", "odd number"},
		{"uint8[] indexed", "1", "", "", "cannot test the type uint8[]"},
	} {
		_, err := must.Get(ParseEvent("E("+c.solidity+" v)")).Condition(0, []string{c.in}, c.low, c.high)
		require.ErrorContains(t, err, c.message)
	}
}

func TestParseAddress(t *testing.T) {
	const checksummed = "0x833589fCD6eDb6E08f4c7C32D4f71b54bdA02913"
	for _, text := range []string{alice, checksummed, strings.ToUpper(alice), "0x" + strings.ToUpper(alice[2:])} {
		require.Equal(t, common.HexToAddress(alice), must.Get(ParseAddress(text)))
	}
	for text, message := range map[string]string{
		alice[2:]:              "does not start with 0x",
		alice[:41]:             "39 hex digits instead of 40",
		alice[:41] + "g":       `"g", which is not a hex digit`,
		alice[:41] + "é":       `"é", which is not a hex digit`,
		checksummed[:41] + "4": "wrong EIP-55 checksum",
	} {
		_, err := ParseAddress(text)
		require.ErrorContains(t, err, message)
	}
}

func BenchmarkWatchlist(b *testing.B) {
	e, addresses := must.Get(ParseEvent(transfer)), make([]string, 50_000)
	for i := range addresses {
		addresses[i] = crypto.CreateAddress(chain.Address{}, uint64(i)).Hex()
	}
	b.Run("Build", func(b *testing.B) {
		for b.Loop() {
			must.Get(e.Condition(0, addresses, "", ""))
		}
	})
	b.Run("Holds", func(b *testing.B) {
		condition, log := must.Get(e.Condition(0, addresses, "", "")), logOf(e, addresses[7], bob, "1")
		for b.Loop() {
			condition.Holds(log)
		}
	})
}
