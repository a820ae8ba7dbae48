package v1alpha1

import (
	"k8s.io/apimachinery/pkg/util/intstr"
)

// Contract is a set of addresses that share an ABI. Each of its events gets a view.
//
// +kubebuilder:validation:XValidation:rule="(has(self.allAddresses) && self.allAddresses) != (has(self.addresses) || has(self.addressesFrom) || has(self.factory) || has(self.factories))",message="say whose logs to index: either any of addresses, addressesFrom, factory and factories, or allAddresses: true alone"
// +kubebuilder:validation:XValidation:rule="!has(self.endBlock) || !has(self.startBlock) || type(self.startBlock) != int || self.startBlock <= self.endBlock",message="endBlock must not be below startBlock"
type Contract struct {
	// Starts the names of the contract's views: usdc gives usdc_transfer. Lower snake case or kebab case.
	// +kubebuilder:validation:MaxLength=63
	// +kubebuilder:validation:XValidation:rule="self.matches('^[a-z][a-z0-9_-]*$')",message="must start with a lower-case letter, followed by lower-case letters, digits, _ and -"
	Name string `json:"name"`

	// The addresses whose logs to index, each in quotes: 0x and 40 hex digits. On Kubernetes a spec holds about 20,000;
	// addressesFrom takes more.
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=100000
	Addresses []string `json:"addresses,omitempty"`

	// Takes further addresses from ConfigMaps, separated by white space or commas; # starts a comment.
	// One ConfigMap holds about 24,000.
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=64
	AddressesFrom []ConfigMapSource `json:"addressesFrom,omitempty"`

	// Indexes every address that a factory announces, from the block of its creation.
	Factory *Factory `json:"factory,omitempty"`

	// Like factory, for several.
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=64
	Factories []Factory `json:"factories,omitempty"`

	// Indexes the events of every address on the chain.
	AllAddresses bool `json:"allAddresses,omitempty"`

	// How to decode the logs.
	ABI ABI `json:"abi"`

	// The later ABIs of a proxy, each from a block on.
	// +kubebuilder:validation:MaxItems=64
	// +listType=map
	// +listMapKey=fromBlock
	Upgrades []Upgrade `json:"upgrades,omitempty"`

	// The events to index, by name or by signature. Defaults to all of the ABI's.
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=512
	Events []string `json:"events,omitempty"`

	// Keeps only the events whose arguments meet all of these conditions.
	// +kubebuilder:validation:MaxItems=32
	Where []Condition `json:"where,omitempty"`

	// The first block to index: a number, or latest, which is resolved once and stored. Defaults to 0.
	// +kubebuilder:validation:XValidation:rule="type(self) in [int] ? self >= 0 && self <= 2147483647 : self in ['latest']",message="must be latest, or a block number from 0 to 2147483647 without quotes"
	StartBlock intstr.IntOrString `json:"startBlock,omitempty,omitzero"`

	// The last block to index. When left out, the contract follows the head.
	// +kubebuilder:validation:Minimum=0
	EndBlock *int64 `json:"endBlock,omitempty"`

	// The lookup indexes, each a list of columns, such as [[from], [to]]. Defaults to one on tx_hash and one on
	// each indexed argument; [] means none.
	// +kubebuilder:validation:MaxItems=32
	// +kubebuilder:validation:items:MinItems=1
	// +kubebuilder:validation:items:MaxItems=32
	Indexes *[][]string `json:"indexes,omitempty"`

	// Fields of each event's transaction and receipt to add as columns. They cost further calls.
	// +kubebuilder:validation:MaxItems=16
	// +kubebuilder:validation:items:Enum=from;to;value;nonce;gas;input;type;status;gasUsed;effectiveGasPrice
	// +listType=set
	TransactionFields []string `json:"transactionFields,omitempty"`

	// Contract reads to add as columns, which are null where the call reverts.
	// +kubebuilder:validation:MaxItems=32
	Calls []Call `json:"calls,omitempty"`

	// Keeps only the rows of recent blocks. Everything is kept when left out. Cannot be combined with rollups.
	Retention *Retention `json:"retention,omitempty"`
}

// ABI comes from exactly one source.
//
// +kubebuilder:validation:XValidation:rule="(has(self.standard) ? 1 : 0) + (has(self.signatures) ? 1 : 0) + (has(self.json) ? 1 : 0) + (has(self.configMapKeyRef) ? 1 : 0) == 1",message="set exactly one of standard, signatures, json and configMapKeyRef"
type ABI struct {
	// A built-in ABI.
	// +kubebuilder:validation:Enum=erc20;erc721;erc1155;erc4626;uniswap-v2-pair;uniswap-v2-factory;uniswap-v3-pool;uniswap-v3-factory;uniswap-v4-pool-manager
	Standard string `json:"standard,omitempty"`

	// Events as Solidity declares them, such as "Transfer(address indexed from, address indexed to, uint256 value)".
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=512
	Signatures []string `json:"signatures,omitempty"`

	// A JSON ABI as text: a bare array, or a Foundry, Hardhat or explorer artifact.
	// +kubebuilder:validation:MinLength=1
	JSON string `json:"json,omitempty"`

	// Takes the JSON ABI from a key of a ConfigMap in the resource's namespace.
	ConfigMapKeyRef *KeyRef `json:"configMapKeyRef,omitempty"`
}

// Upgrade is the ABI of a proxy from a block on.
type Upgrade struct {
	// The first block that is decoded with this ABI.
	// +kubebuilder:validation:Minimum=0
	FromBlock int64 `json:"fromBlock"`

	// How to decode the logs from that block on.
	ABI ABI `json:"abi"`
}

// Factory announces a contract's addresses in an event. It is one address, or another contract of the spec.
//
// +kubebuilder:validation:XValidation:rule="has(self.address) != has(self.contract)",message="set exactly one of address and contract"
type Factory struct {
	// The factory's address, in quotes.
	Address string `json:"address,omitempty"`

	// Another contract of this spec, each of whose addresses is a factory.
	Contract string `json:"contract,omitempty"`

	// The event that announces a child, as Solidity declares it.
	// +kubebuilder:validation:MinLength=1
	Event string `json:"event"`

	// The event's argument that holds the child, of type address or address[].
	// +kubebuilder:validation:MinLength=1
	Argument string `json:"argument"`

	// Where the search for children begins. Defaults to 0, since children that were created before the contract's
	// startBlock still emit after it. Set it to the factory's deployment block to save calls.
	// +kubebuilder:validation:Minimum=0
	StartBlock *int64 `json:"startBlock,omitempty"`
}

// Condition holds when any one of its arguments is among in and inFrom, and within min and max.
// It applies to the events that have such an argument.
//
// +kubebuilder:validation:XValidation:rule="has(self.__in__) || has(self.inFrom) || has(self.min) || has(self.max)",message="set at least one of in, inFrom, min and max"
type Condition struct {
	// The arguments to test. One that passes is enough, so [from, to] means either side of a transfer.
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=16
	Arguments []string `json:"arguments"`

	// The values to keep, each in quotes.
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=100000
	In []string `json:"in,omitempty"`

	// Takes further values from ConfigMaps, separated by white space or commas; # starts a comment.
	// An empty list matches nothing.
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=64
	InFrom []ConfigMapSource `json:"inFrom,omitempty"`

	// The lowest integer to keep, in quotes.
	// +kubebuilder:validation:MinLength=1
	Min string `json:"min,omitempty"`

	// The highest integer to keep, in quotes.
	// +kubebuilder:validation:MinLength=1
	Max string `json:"max,omitempty"`
}

// Call adds a column that is read from a contract.
type Call struct {
	// The column's name. Defaults to the function's, in snake case.
	Name string `json:"name,omitempty"`

	// A function without arguments, such as "decimals() returns (uint8)".
	// +kubebuilder:validation:MinLength=1
	Function string `json:"function"`

	// The address argument of the event to call. Defaults to the contract that emitted it.
	Target string `json:"target,omitempty"`

	// Reads each address one time, instead of at each event's block.
	Once bool `json:"once,omitempty"`
}

// Retention deletes a contract's old rows.
type Retention struct {
	// How many blocks behind the head to keep. Older rows are deleted once they are final.
	// +kubebuilder:validation:Minimum=1
	Blocks int64 `json:"blocks"`
}

// Rollup is a view that aggregates events by key.
type Rollup struct {
	// The view's name. Lower snake case or kebab case.
	// +kubebuilder:validation:MaxLength=63
	// +kubebuilder:validation:XValidation:rule="self.matches('^[a-z][a-z0-9_-]*$')",message="must start with a lower-case letter, followed by lower-case letters, digits, _ and -"
	Name string `json:"name"`

	// Also groups by this period of the block's time, in UTC.
	// +kubebuilder:validation:Enum=Minute;Hour;Day;Week;Month
	Bucket string `json:"bucket,omitempty"`

	// The columns to group by.
	// +kubebuilder:validation:MaxItems=16
	// +listType=set
	Keys []string `json:"keys,omitempty"`

	// The aggregated columns.
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=32
	// +listType=map
	// +listMapKey=name
	Values []RollupValue `json:"values"`

	// The events that feed the rollup. One event may appear twice, as both sides of a transfer do in a balance.
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=32
	From []RollupSource `json:"from"`
}

// RollupValue is one aggregated column.
type RollupValue struct {
	// The column's name.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=63
	Name string `json:"name"`

	// How the events of a group are combined.
	// +kubebuilder:validation:Enum=Sum;Count;Min;Max;Last
	Aggregate string `json:"aggregate"`
}

// RollupSource feeds one event into a rollup.
type RollupSource struct {
	// A contract of this spec.
	Contract string `json:"contract"`

	// One of its events.
	Event string `json:"event"`

	// Maps the rollup's keys and values to the event's columns, where their names differ.
	// A leading minus negates a number: {account: from, balance: -value}.
	// +kubebuilder:validation:MaxProperties=48
	Columns map[string]string `json:"columns,omitempty"`
}
