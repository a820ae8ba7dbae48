package store

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/chainindexer/chainindexer/indexer/pg"
	"github.com/chainindexer/chainindexer/indexer/plan"
)

// view is a view that follows from the spec.
type view struct {
	name     string
	contract int32 // 0 for one that belongs to no contract
	query    string
	// arguments are the columns that may be renamed in place, since they go by their position.
	arguments []string
}

// commonColumns selects, from a relation e, what every view of logs starts with. contract is an expression for its id.
func (s *Store) commonColumns(contract any) string {
	finalized := s.sql(`(SELECT finalized_block FROM @._contracts c WHERE c.id = %v)`, contract)
	return s.sql(`e.block_number, e.block_time, e.block_hash, e.log_index, e.tx_index, e.tx_hash, e.contract_address,
		greatest((SELECT head FROM @._state) - e.block_number, 0) AS confirmations,
		e.block_number <= coalesce((SELECT head - confirmations FROM @._state), %[1]s) AS confirmed,
		e.block_number <= %[1]s AS finalized`, finalized)
}

func (s *Store) eventView(c *plan.Contract, a *Account, table *plan.Table) view {
	v := view{name: table.View, contract: a.id}
	columns := []string{s.commonColumns(a.id)}
	for i, column := range table.Event.Columns {
		columns, v.arguments = append(columns, fmt.Sprintf("e.a%d AS %s", i, pg.Quote(column.Name))), append(v.arguments, column.Name)
	}
	var joins []string
	for _, field := range c.Fields {
		columns = append(columns, field.Source+"."+field.Column)
		join := s.sql(`LEFT JOIN @._%[1]s %[1]s ON (%[1]s.block_number, %[1]s.tx_hash, %[1]s.block_hash) = (e.block_number, e.tx_hash, e.block_hash)`, field.Source)
		if !slices.Contains(joins, join) {
			joins = append(joins, join)
		}
	}
	for i, call := range table.Calls {
		block := "e.block_number, e.block_hash"
		if call.Once {
			block = "-1, ''"
		}
		columns = append(columns, fmt.Sprintf("call%d.result::%s AS %s", i, call.Function.SQLType, pg.Quote(call.Column)))
		joins = append(joins, s.sql(`LEFT JOIN @._calls call%[1]d ON (call%[1]d.block_number, call%[1]d.block_hash, call%[1]d.address, call%[1]d.function) = (%s, e.%s, %s)`,
			i, block, storedName(call.Target), literal(call.Function.Signature)))
	}
	v.query = s.sql(`SELECT %s FROM @.%s e %s WHERE e.contract = %d`,
		strings.Join(columns, ", "), eventTable(a.tables[table.View].number, false), strings.Join(joins, " "), a.id)
	return v
}

// once removes the repeats of logs that several contracts select. It names all the columns, so that a condition on
// any of them still reaches the indexes, and is left out where there can be no repeats.
func once(streams [][]*plan.Stream, columns string) string {
	if !plan.MayShareLogs(streams) {
		return ""
	}
	return "DISTINCT ON (block_number, tx_index, log_index, block_time, block_hash, tx_hash, contract_address, " + columns + ")"
}

func (l *Ledger) accountsByID() []*Account {
	return slices.SortedFunc(maps.Values(l.accounts), func(a, b *Account) int { return cmp.Compare(a.id, b.id) })
}

func (s *Store) rawLogsView(l *Ledger) view {
	var streams [][]*plan.Stream
	for _, a := range l.accountsByID() {
		streams = append(streams, slices.Collect(maps.Values(a.streams)))
	}
	return view{name: "raw_logs", query: s.sql(`
		SELECT %s, e.contract_address AS address, e.topics, e.data
		FROM (
			SELECT %s block_number, block_time, block_hash, contract, log_index, tx_index, tx_hash, address AS contract_address, topics, data
			FROM @._logs CROSS JOIN @._unpack(logs)
		) e`, s.commonColumns("e.contract"), once(streams, "topics, data"))}
}

func (s *Store) erc20View(l *Ledger) view {
	var streams [][]*plan.Stream
	users := map[int32][]string{}
	for _, a := range l.accountsByID() {
		for _, bound := range a.tables {
			if bound.erc20 {
				streams = append(streams, []*plan.Stream{a.streams[a.applied.stream]})
				users[bound.number] = append(users[bound.number], fmt.Sprint(a.id))
			}
		}
	}
	var parts []string
	for _, number := range slices.Sorted(maps.Keys(users)) {
		parts = append(parts, s.sql(`SELECT * FROM @.%s WHERE contract IN (%s)`, eventTable(number, false), strings.Join(users[number], ", ")))
	}
	if len(parts) == 0 {
		parts = []string{`
			SELECT 0::bigint AS block_number, 0::bigint AS log_index, 0 AS tx_index, 0 AS contract, now() AS block_time, ''::bytea AS block_hash,
				''::bytea AS tx_hash, ''::bytea AS contract_address, ''::bytea AS a0, ''::bytea AS a1, 0::numeric AS a2 WHERE false`}
	}
	return view{name: "erc20_transfers", query: s.sql(`
		SELECT %s, e.a0 AS from_address, e.a1 AS to_address, e.a2::numeric AS amount FROM (SELECT %s * FROM (%s) u) e`,
		s.commonColumns("e.contract"), once(streams, "a0, a1, a2"), strings.Join(parts, " UNION ALL "))}
}
