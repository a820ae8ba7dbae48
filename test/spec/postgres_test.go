package spec_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/chainindexer/chainindexer/test/fakechain"
)

// refuses checks that a spec ends the run with a message.
func (w *world) refuses(message, spec string, args ...any) {
	w.t.Helper()
	w.edit(spec, args...)
	w.Start("--once")
	require.Error(w.t, w.Wait())
	require.Contains(w.t, w.Output(), message)
}

func TestTextKeepsItsBytesWhateverTheDatabasesClientEncoding(t *testing.T) {
	w := newWorld(t)
	w.Rows(`ALTER DATABASE ` + w.Rows(`SELECT current_database()`)[0] + ` SET client_encoding = 'LATIN1'`)
	w.MineLogs(emit(usdc, "Named(string)", "é€"))
	w.sync(`contracts: [{name: c, addresses: [%q], abi: {signatures: ["Named(string name)"]}}]`, usdc)
	w.expect(`SELECT hex(string_bytes(name)) FROM c_named`, fmt.Sprintf("%#x", "é€"))
}

func TestPublicLosesItsGrantWhenItLeavesTheReaders(t *testing.T) {
	w := newWorld(t)
	const spec = "database: {readers: [%s]}\ncontracts: [{name: c, addresses: [%q], abi: {standard: erc20}}]"
	const granted = `SELECT has_table_privilege('public', 'c_transfer', 'SELECT')`
	w.sync(spec, "public", usdc)
	w.expect(granted, "t")
	w.sync(spec, "", usdc)
	w.expect(granted, "f")
}

func TestAnIndexOfAsManyColumnsAsPostgreSQLTakes(t *testing.T) {
	w := newWorld(t)
	var columns []string
	for i := range 32 {
		columns = append(columns, fmt.Sprint("arg", i))
	}
	w.sync(`contracts: [{name: c, addresses: [%q], abi: {signatures: ["Wide(%suint8)"]}, indexes: [[%s], [%s]]}]`,
		usdc, strings.Repeat("uint8,", 31), strings.Join(columns, ","), strings.Join(columns[:30], ","))
	w.expect(`SELECT count(*) FROM pg_index WHERE indnatts = 32 AND indisvalid`, "4") // on the head and on the history
}

func TestACallTooLongForAnIndexRowIsRefused(t *testing.T) {
	w := newWorld(t)
	w.MineLogs(pay(usdc, 1))
	var outputs []string
	for i := range 100 {
		outputs = append(outputs, fmt.Sprintf("bool n%x", fakechain.Address(uint64(i)).Bytes()))
	}
	w.refuses("the limit is 2500", `contracts: [{name: c, addresses: [%q], abi: {standard: erc20}, calls: [{function: "all() returns (%s)"}]}]`,
		usdc, strings.Join(outputs, ", "))
}
