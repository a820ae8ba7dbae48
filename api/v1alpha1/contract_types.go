package v1alpha1

import (
	"k8s.io/apimachinery/pkg/util/intstr"
)

// Contract is a set of addresses that share an ABI. Each of its events gets a view.
type Contract struct {
	Name          string            `json:"name"`
	Addresses     []string          `json:"addresses,omitempty"`
	AddressesFrom []ConfigMapSource `json:"addressesFrom,omitempty"`
	Factory       *Factory          `json:"factory,omitempty"`
	Factories     []Factory         `json:"factories,omitempty"`
	AllAddresses  bool              `json:"allAddresses,omitempty"`
	ABI           ABI               `json:"abi"`
	Upgrades      []Upgrade         `json:"upgrades,omitempty"`
	Events        []string          `json:"events,omitempty"`
	Where         []Condition       `json:"where,omitempty"`
	// StartBlock is a number or "latest"; 0 when left out.
	StartBlock intstr.IntOrString `json:"startBlock,omitzero"`
	EndBlock   *int64             `json:"endBlock,omitempty"`
	// Indexes: nil means tx_hash and each indexed argument; empty means none.
	Indexes *[][]string `json:"indexes,omitempty"`
	// TransactionFields: from, to, value, nonce, gas, input, type, status, gasUsed, effectiveGasPrice.
	TransactionFields []string   `json:"transactionFields,omitempty"`
	Calls             []Call     `json:"calls,omitempty"`
	Retention         *Retention `json:"retention,omitempty"`
}

// ABI comes from exactly one source.
type ABI struct {
	// Standard: erc20, erc721, erc1155, erc4626, uniswap-v2-pair, uniswap-v2-factory, uniswap-v3-pool,
	// uniswap-v3-factory, uniswap-v4-pool-manager.
	Standard        string   `json:"standard,omitempty"`
	Signatures      []string `json:"signatures,omitempty"`
	JSON            string   `json:"json,omitempty"`
	ConfigMapKeyRef *KeyRef  `json:"configMapKeyRef,omitempty"`
}

// Upgrade is the ABI of a proxy from a block on.
type Upgrade struct {
	FromBlock int64 `json:"fromBlock"`
	ABI       ABI   `json:"abi"`
}

// Factory announces a contract's addresses in an event. It is one address, or another contract of the spec.
type Factory struct {
	Address  string `json:"address,omitempty"`
	Contract string `json:"contract,omitempty"`
	Event    string `json:"event"`
	// Argument is of type address or address[].
	Argument string `json:"argument"`
	// StartBlock is where the search for children begins; by default the contract's startBlock, or 0 if that is latest.
	StartBlock *int64 `json:"startBlock,omitempty"`
}

// Condition holds when any one of Arguments is among In and InFrom, and within Min and Max.
// It applies to the events that have such an argument. All of a contract's conditions must hold.
type Condition struct {
	Arguments []string          `json:"arguments"`
	In        []string          `json:"in,omitempty"`
	InFrom    []ConfigMapSource `json:"inFrom,omitempty"`
	Min       string            `json:"min,omitempty"`
	Max       string            `json:"max,omitempty"`
}

// Call adds a column that is read from a contract.
type Call struct {
	// Name is the column's; by default the function's, in snake case.
	Name string `json:"name,omitempty"`
	// Function takes no arguments: "decimals() returns (uint8)".
	Function string `json:"function"`
	// Target is an address argument of the event; by default the contract that emitted it.
	Target string `json:"target,omitempty"`
	// Once reads each address one time, instead of at each event's block.
	Once bool `json:"once,omitempty"`
}

// Retention deletes a contract's finalized rows that are more than Blocks behind the head.
type Retention struct {
	Blocks int64 `json:"blocks"`
}

// Rollup is a view that aggregates events by key.
type Rollup struct {
	Name string `json:"name"`
	// Bucket is Minute, Hour, Day, Week or Month, in UTC.
	Bucket string `json:"bucket,omitempty"`
	// Keys names the columns to group by.
	Keys []string `json:"keys,omitempty"`
	// Values names the aggregated columns.
	Values []RollupValue `json:"values"`
	// From lists what feeds the rollup.
	From []RollupSource `json:"from"`
}

// RollupValue is one aggregated column.
type RollupValue struct {
	Name string `json:"name"`
	// Aggregate is Sum, Count, Min, Max or Last.
	Aggregate string `json:"aggregate"`
}

// RollupSource feeds one event into a rollup.
type RollupSource struct {
	Contract string `json:"contract"`
	Event    string `json:"event"`
	// Columns maps the rollup's keys and values to the event's columns, where their names differ.
	// A leading minus negates a number: {account: from, balance: -value}.
	Columns map[string]string `json:"columns,omitempty"`
}
