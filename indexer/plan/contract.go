package plan

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/chainindexer/chainindexer/api/v1alpha1"
	"github.com/chainindexer/chainindexer/indexer/chain"
	"github.com/chainindexer/chainindexer/indexer/decode"
)

// Contract is a stream, the blocks in which it is wanted, and what becomes of its logs.
type Contract struct {
	Name string
	// Index is its place in Plan.Contracts.
	Index  int
	Stream *Stream
	Blocks chain.Range
	// FromLatest says that the first block is the head at the time when the contract is first seen.
	FromLatest bool
	// Lookback, if set, moves that block back: to the first of the UTC hour that the head was in this long before.
	Lookback time.Duration
	// Retention is how many blocks behind the head are kept; 0 keeps all.
	Retention uint64
	// Depth counts the discoveries that lie between the contract and a fixed address.
	Depth int

	Tables []*Table
	// ERC20 is the table that feeds erc20_transfers, if any.
	ERC20  *Table
	Fields []Field
	// Announces is set for a discovery: it returns the children that a log announces.
	Announces func(*chain.Log) []chain.Address
}

const discoveryPrefix = "factory:"

// IsDiscovery reports whether a name is that of a discovery, and so of no contract of a spec.
func IsDiscovery(name string) bool { return strings.HasPrefix(name, discoveryPrefix) }

type builder struct {
	specs     []v1alpha1.Contract
	contracts []*Contract
	abis      map[string]*decode.ABI
}

func (b *builder) contract(spec *v1alpha1.Contract) (*Contract, error) {
	c := &Contract{Name: spec.Name, Blocks: chain.Onward(0), Stream: &Stream{}}
	if spec.Retention != nil {
		c.Retention = uint64(spec.Retention.Blocks)
	}
	if err := c.setBlocks(spec); err != nil {
		return nil, err
	}
	var err error
	if c.Stream.Sources, c.Depth, err = b.sources(spec, c.Blocks.To, nil); err != nil {
		return nil, err
	}
	if err := b.addTables(c, spec); err != nil {
		return nil, err
	}
	return c, c.addExtras(spec)
}

func (c *Contract) setBlocks(spec *v1alpha1.Contract) (err error) {
	start := spec.StartBlock.String()
	if c.FromLatest = start == "latest"; !c.FromLatest {
		if c.Blocks.From, err = strconv.ParseUint(start, 10, 62); err != nil {
			return fmt.Errorf("startBlock is %q: write a block number or latest", start)
		}
	}
	if spec.EndBlock != nil {
		c.Blocks.To = min(uint64(*spec.EndBlock), chain.Forever)
	}
	if c.Blocks.Empty() {
		return fmt.Errorf("endBlock %d is below startBlock %d", c.Blocks.To, c.Blocks.From)
	}
	return nil
}

// sources returns a contract's addresses, and adds the discoveries that must run up to the block `until` to find them.
func (b *builder) sources(spec *v1alpha1.Contract, until uint64, path []string) (s Sources, depth int, err error) {
	if slices.Contains(path, spec.Name) {
		return s, 0, fmt.Errorf("contract %s is its own factory", spec.Name)
	}
	s.Any = spec.AllAddresses
	for _, text := range spec.Addresses {
		address, err := decode.ParseAddress(text)
		if err != nil {
			return s, 0, fmt.Errorf("addresses: %w", err)
		}
		s.Addresses = append(s.Addresses, address)
	}
	s.Addresses = chain.Sorted(s.Addresses)

	factories := spec.Factories
	if spec.Factory != nil {
		factories = append(slices.Clip(factories), *spec.Factory)
	}
	for i := range factories {
		found, err := b.discoveries(&factories[i], until, append(path, spec.Name))
		if err != nil {
			return s, 0, fmt.Errorf("factory: %w", err)
		}
		for _, d := range found {
			s.Factories, depth = append(s.Factories, d.Name), max(depth, d.Depth+1)
		}
	}
	slices.Sort(s.Factories)
	s.Factories = slices.Compact(s.Factories)
	if s.empty() && len(spec.AddressesFrom) == 0 && len(factories) == 0 {
		return s, 0, errors.New("it needs addresses, a factory or allAddresses")
	}
	return s, depth, nil
}

// discoveries returns the contracts that find a factory's children: one for each origin of the factory's own
// addresses, so that a further origin leaves the others' work standing.
func (b *builder) discoveries(f *v1alpha1.Factory, until uint64, path []string) ([]*Contract, error) {
	event, err := decode.ParseEvent(f.Event)
	if err != nil {
		return nil, err
	}
	announces, err := event.Addresses(f.Argument)
	if err != nil {
		return nil, err
	}
	parent := &v1alpha1.Contract{Addresses: []string{f.Address}}
	if f.Contract != "" {
		i := slices.IndexFunc(b.specs, func(c v1alpha1.Contract) bool { return c.Name == f.Contract })
		if i < 0 {
			return nil, fmt.Errorf("the spec has no contract %s", f.Contract)
		}
		parent = &b.specs[i]
	}
	sources, _, err := b.sources(parent, until, path)
	if err != nil {
		return nil, err
	}
	origins := []Sources{{Any: sources.Any, Addresses: sources.Addresses}}
	for _, name := range sources.Factories {
		origins = append(origins, Sources{Factories: []string{name}})
	}
	// Children announced before the contract's startBlock go on emitting after it, so the search starts at genesis.
	blocks := chain.Range{To: until}
	if f.StartBlock != nil {
		blocks.From = uint64(*f.StartBlock)
	}
	column, _ := event.Column(f.Argument)
	var found []*Contract
	for _, origin := range slices.DeleteFunc(origins, func(s Sources) bool { return s.empty() }) {
		name := discoveryPrefix + Digest(origin, event.Signature, event.Layout, column, blocks.From)
		d := named(b.contracts, name)
		if d == nil {
			d = &Contract{Name: name, Blocks: blocks, Announces: announces, Stream: &Stream{Sources: origin, Patterns: []Pattern{patternOf(event)}}}
			for _, above := range origin.Factories {
				d.Depth = named(b.contracts, above).Depth + 1
			}
			b.contracts = append(b.contracts, d)
		}
		d.Blocks.To = max(d.Blocks.To, until)
		found = append(found, d)
	}
	return found, nil
}

func patternOf(e *decode.Event) Pattern {
	if e.Anonymous {
		return Pattern{}
	}
	return Pattern{{e.Topic0}}
}
