package plan

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"

	"github.com/chainindexer/chainindexer/api/v1alpha1"
)

func TestMistakesAreNamed(t *testing.T) {
	const (
		token   = `name: token, allAddresses: true, abi: {standard: erc20}`
		created = `event: "Created(address child, uint8 n)"`
	)
	contract := func(more string) string { return `contracts: [{` + token + `, ` + more + `}]` }
	factory := func(fields string) string {
		return `contracts: [{` + token + `}, {name: pool, abi: {standard: erc20}, factory: {` + created + `, ` + fields + `}}]`
	}
	rollup := func(more, aggregate, source string) string {
		return contract(more) + "\nrollups: [{name: r, values: [{name: v, aggregate: " + aggregate + "}], from: [{contract: token, " + source + "}]}]"
	}
	for spec, message := range map[string]string{
		contract(`startBlock: 5, endBlock: 4`):                                              "endBlock 4 is below startBlock 5",
		contract(`where: [{arguments: [from, sender], in: ["0x00"]}]`):                      "argument from of Transfer",
		contract(`where: [{arguments: [sender], min: "1"}]`):                                "none of its events has an argument sender",
		contract(`where: [{arguments: [to], min: "1"}]`):                                    "min and max are for integers",
		contract(`indexes: [[from, owner]]`):                                                "none of its events has the columns [from owner]",
		contract(`calls: [{function: "value() returns (uint8)"}]`):                          "two columns called value",
		contract(`calls: [{function: "f() returns (uint8)", target: value}]`):               "is not an address",
		contract(`upgrades: [{fromBlock: 0, abi: {standard: erc721}}]`):                     "each fromBlock must be above",
		factory(`contract: pool, argument: child`):                                          "pool is its own factory",
		factory(`contract: nobody, argument: child`):                                        "no contract nobody",
		factory(`contract: token, argument: "n"`):                                           "address",
		rollup("", "Sum", `event: Transfer`):                                                "has no column v",
		rollup("", "Sum", `event: Transfer, columns: {v: to}`):                              "is not a number",
		rollup("", "Count", `event: Transfer, columns: {v: -value}`):                        "takes no column",
		rollup("", "Count", `event: Transfer, columns: {w: value}`):                         "neither a key nor a value",
		rollup("events: [Approval]", "Count", `event: Transfer`):                            "does not index an event Transfer",
		rollup("retention: {blocks: 5}", "Count", `event: Transfer`):                        "has a retention",
		`contracts: [{name: raw, allAddresses: true, abi: {signatures: ["Logs()"]}}]`:       "both need the view raw_logs",
		strings.Replace(rollup("", "Count", `event: Transfer`), "r,", "token-transfer,", 1): "both need the view token_transfer",
	} {
		var parsed v1alpha1.ChainIndexerSpec
		require.NoError(t, yaml.UnmarshalStrict([]byte(spec), &parsed), spec)
		_, err := New(&parsed)
		require.ErrorContains(t, err, message, spec)
	}
}
