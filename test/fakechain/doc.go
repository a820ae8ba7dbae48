// Package fakechain is an in-process node for tests and benchmarks: one chain, and any number of JSON-RPC
// endpoints on it, each with its own faults. Everything is safe for concurrent use, and stops with the test.
//
//	c := fakechain.New(t)
//	token, alice, bob := fakechain.Address(1), fakechain.Address(2), fakechain.Address(3)
//	c.MineLogs(fakechain.Transfer(token, alice, bob, 100))
//	c.MineEmpty(20)
//
//	honest := c.Endpoint()
//	lossy := c.Endpoint(func(f *fakechain.Faults) { f.CutAt = 100 })
//	// Point the code under test at honest.URL(), honest.WSURL() and lossy.URL().
//
//	c.Reorg(3, fakechain.Block{}, fakechain.Block{}) // a fork that is one block shorter
//	honest.Set(func(f *fakechain.Faults) { f.Down = true })
//	// Compare what it stored with c.Logs(), and what it cost with lossy.Count("eth_getLogs").
//
// Block hashes, blooms and receipts roots are real, and come from go-ethereum rather than from the code under test.
// Transactions are neither signed nor executed. Recorded and NewReplay serve recordings of real chains.
package fakechain
