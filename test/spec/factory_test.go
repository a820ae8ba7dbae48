package spec_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/chainindexer/chainindexer/indexer/chain"
	"github.com/chainindexer/chainindexer/test/fakechain"
	"github.com/chainindexer/chainindexer/test/harness"
)

var maker, rival = fakechain.Address(10), fakechain.Address(11)

func child(n int) chain.Address { return fakechain.Address(uint64(10_000 + n)) }

func created(by, address chain.Address) fakechain.Log { return emit(by, "Created(address)", address) }

func createdAll(by chain.Address, addresses ...chain.Address) fakechain.Log {
	data := slices.Concat(fakechain.Word(32).Bytes(), fakechain.Word(uint64(len(addresses))).Bytes())
	for _, address := range addresses {
		data = append(data, fakechain.AddressWord(address).Bytes()...)
	}
	return fakechain.Event(by, data, fakechain.Topic("CreatedAll(address[])"))
}

func pay(token chain.Address, value uint64) fakechain.Log {
	return fakechain.Transfer(token, alice, bob, value)
}

func factory(address chain.Address, more string) string {
	return fmt.Sprintf(`{address: %q, event: "Created(address child)", argument: child, %s}`, address, more)
}

func arrayFactory(address chain.Address) string {
	return fmt.Sprintf(`{address: %q, event: "CreatedAll(address[] children)", argument: children}`, address)
}

const (
	pools      = `contracts: [{name: pool, abi: {standard: erc20}, factories: [%s], startBlock: %d}]`
	poolValues = `SELECT value FROM pool_transfer ORDER BY 1`
)

func TestAChildCountsFromItsCreationBlock(t *testing.T) {
	for name, seconds := range map[string]uint64{"by block": 12, "by range": 0} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.SetBlockSeconds(seconds)
			life := func(n int, value uint64) []fakechain.Block {
				return []fakechain.Block{
					fakechain.BlockOf(pay(child(n), 99)),
					fakechain.BlockOf(pay(child(n), value), created(maker, child(n)), pay(usdc, 99), created(rival, usdc)),
					fakechain.BlockOf(pay(child(n), value+1), created(maker, child(n))),
				}
			}
			w.MineBlocks(life(0, 1)...)
			w.MineEmpty(40)
			w.follow(pools, factory(maker, ""), 0)
			w.expect(poolValues, "1", "2")
			w.MineBlocks(life(1, 3)...)
			w.awaitHead()
			w.expect(poolValues, "1", "2", "3", "4")
		})
	}
}

func TestACreationThatIsReorgedAway(t *testing.T) {
	w := newWorld(t)
	w.bury()
	w.MineLogs(created(maker, child(0)), pay(child(0), 1))
	w.follow(pools, factory(maker, ""), 0)
	w.expect(poolValues, "1")

	w.Reorg(1, fakechain.BlockOf(pay(child(0), 2)), fakechain.BlockOf(created(maker, child(1)), pay(child(1), 3)))
	w.awaitHead()
	w.expect(poolValues, "3")

	w.Kill()
	w.MineLogs(pay(child(0), 4))
	w.MineLogs(created(maker, child(0)), pay(child(0), 5))
	w.Once()
	w.expect(poolValues, "3", "5")
}

func TestAKillJustAfterDiscovery(t *testing.T) {
	w := newWorld(t)
	w.MineLogs(created(maker, child(0)), created(maker, child(1)))
	w.trade(30, child(0), child(1))
	history := w.node.Hold("eth_getLogs", fakechain.TransferTopic.Hex())
	w.edit(pools, factory(maker, ""), 0)
	w.Start()
	w.AwaitHeld(history, 1)
	w.Kill()
	history.Release()
	w.Once()
	w.expectTransfers("pool_transfer")
}

func TestSeveralArrayAndNestedFactories(t *testing.T) {
	w := newWorld(t)
	generation := func(n int) {
		// A grandchild speaks first, in the block in which its parent is made.
		w.MineLogs(pay(child(n+3), 1), created(child(n+1), child(n+3)), createdAll(rival, child(n+1), child(n+2)), created(maker, child(n)))
		w.MineLogs(created(child(n), child(n+4)), created(child(n+3), child(n+5)), createdAll(rival))
		w.trade(6, child(n), child(n+1), child(n+2), child(n+3), child(n+4), child(n+5), usdc)
	}
	generation(0)
	w.bury()
	w.follow(`contracts:
		- {name: leaf, abi: {standard: erc20}, factory: {contract: pool, event: "Created(address child)", argument: child}}
		- {name: pool, abi: {standard: erc20}, addresses: [%q], factories: [%s, %s]}`, usdc, factory(maker, ""), arrayFactory(rival))
	generation(10)
	w.awaitHead()
	w.expectTransfers("pool_transfer", of(usdc, child(0), child(1), child(2), child(10), child(11), child(12)))
	w.expectTransfers("leaf_transfer", of(child(3), child(4), child(13), child(14)))
}

func TestALowerStartBlockAndASecondFactory(t *testing.T) {
	w := newWorld(t)
	w.MineLogs(created(maker, child(0)), created(rival, child(1)))
	w.trade(40, child(0), child(1))
	w.bury()
	w.sync(pools, factory(maker, ""), 20)
	w.expectTransfers("pool_transfer", of(child(0)), between(20, 99))

	both := factory(maker, "") + ", " + factory(rival, "")
	w.sync(pools, both, 5)
	w.expectTransfers("pool_transfer", between(5, 99))
	w.expectFetched(func(l chain.Log) bool {
		return l.Address == rival || l.BlockNumber >= 5 && (l.Address == child(1) || l.BlockNumber < 20)
	})
	fresh := w.beside()
	fresh.sync(pools, both, 5)
	w.expect(harness.TransfersIn("pool_transfer"), fresh.Rows(harness.TransfersIn("pool_transfer"))...)

	w.sync(pools, factory(rival, ""), 5)
	w.expectTransfers("pool_transfer", of(child(1)), between(5, 99))
	w.expectFetched(nothing)
}

func TestAWiderSearchFetchesOnlyTheNewChildren(t *testing.T) {
	w := newWorld(t)
	w.MineLogs(created(maker, child(0)), created(maker, child(2)))
	w.trade(10, child(0), child(1), child(2))
	w.MineLogs(created(maker, child(1)), created(maker, child(2)))
	w.trade(20, child(0), child(1), child(2))
	w.bury()
	w.sync(pools, factory(maker, "startBlock: 5"), 0)
	w.expectTransfers("pool_transfer", of(child(1), child(2)), between(12, 99))

	w.sync(pools, factory(maker, ""), 0)
	w.expectTransfers("pool_transfer", func(l chain.Log) bool { return l.Address != child(1) || l.BlockNumber >= 12 })
	w.expectFetched(of(maker, child(0), child(2)))
}

func TestAHundredThousandChildren(t *testing.T) {
	const count = 100_000
	children := make([]chain.Address, count)
	for i := range children {
		children[i] = child(i)
	}
	for _, needsAddress := range []bool{false, true} {
		t.Run(fmt.Sprint("needs an address: ", needsAddress), func(t *testing.T) {
			w := newWorld(t, func(f *fakechain.Faults) { f.NeedsAddress, f.MaxAddresses = needsAddress, 5000 })
			for some := range slices.Chunk(children, count/10) {
				w.MineLogs(createdAll(maker, some...))
			}
			active := []chain.Address{children[0], children[count/2], children[count-1]}
			w.trade(20, append(active, usdc)...)
			w.sync(pools, arrayFactory(maker), 0)
			w.expectTransfers("pool_transfer", of(active...))
			if !needsAddress {
				require.True(t, slices.ContainsFunc(w.fetched(), of(usdc)), "no query went without addresses")
			}
		})
	}
}
