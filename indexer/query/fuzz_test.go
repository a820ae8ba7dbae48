package query

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/stretchr/testify/require"

	"github.com/chainindexer/chainindexer/test/pgtest"
)

// FuzzCursor requires that a cursor comes back whole, and that a changed one gives the same or is refused.
func FuzzCursor(f *testing.F) {
	f.Add("17", `a"b\`, int64(900), uint32(7), uint8(3), byte('A'))
	f.Fuzz(func(t *testing.T, first, second string, change int64, seal uint32, place uint8, typo byte) {
		if !utf8.ValidString(first) || !utf8.ValidString(second) { // keys come from PostgreSQL
			return
		}
		want := &cursor{View: int32(place), Change: change, Stamp: int32(seal), Key: []string{first, second}, Top: -change}
		whole := want.encode(seal)
		at := int(place) % len(whole)
		for _, text := range []string{whole, whole[:at], whole[:at] + string(rune(typo)) + whole[at+1:]} {
			if got, err := parseCursor(text, seal); err == nil || text == whole {
				require.NoError(t, err)
				require.Equal(t, want, got)
			}
		}
		_, err := parseCursor(whole, seal+1)
		require.ErrorIs(t, err, errCursor)
	})
}

// FuzzFilter requires that a filter is refused as Invalid, or becomes SQL that holds nothing of the value and that
// PostgreSQL runs. Only JSON may be left for PostgreSQL to refuse, as a data exception.
func FuzzFilter(f *testing.F) {
	view := &Relation{Name: "v", Block: "c2", Time: "c7"}
	var row []string
	for i, seed := range [][2]string{
		{"boolean", "true"}, {"integer", "+7"}, {"bigint", "9"}, {"double precision", "0x1p-2"}, {"numeric", "-1.5"}, {"bytea", "0xAb"},
		{"text", `'; --?`}, {"timestamp with time zone", "2026-01-31T12:00:00+02:00"}, {"jsonb", `{"a":["\ud800"]}`},
		{"text[]", `["a\"}",",",""]`}, {"numeric[]", `[1,"2"]`}, {"bytea[]", `["0x"]`},
	} {
		name := fmt.Sprint("c", i)
		view.Columns = append(view.Columns, Column{Name: name, Type: seed[0], sent: seed[0], sql: name})
		row = append(row, fmt.Sprintf("NULL::%s AS %s", seed[0], name))
		f.Add(name, seed[1])
		f.Add("args."+name+".ne", seed[1])
	}
	f.Add("fromTime", "2026-01-31")
	f.Add("c9.has", "{")
	conn, err := pgx.Connect(f.Context(), pgtest.URL(f))
	require.NoError(f, err)
	f.Cleanup(func() { conn.Close(context.Background()) })

	f.Fuzz(func(t *testing.T, name, value string) {
		conditions, err := Filter{name: {value}}.Conditions(view)
		if err != nil {
			require.ErrorAs(t, err, new(Invalid))
			require.Less(t, len(err.Error()), 2000)
			return
		}
		c := conditions[0]
		require.Regexp(t, `^\(?c\d+ (= (true|false)|(IN \(|[<>]=? |&& ARRAY\[)\?::[a-z ]+(\[\])?[)\]]*( IS NOT TRUE)?)$`, c.SQL)
		sql := fmt.Sprintf("SELECT FROM (SELECT %s) AS e WHERE %s", strings.Join(row, ", "), strings.Replace(c.SQL, "?", "$1", 1))
		_, err = conn.Exec(t.Context(), sql, append([]any{pgx.QueryExecModeExec}, c.Args...)...)
		if refused, ok := errors.AsType[*pgconn.PgError](err); !ok || refused.Code[:2] != "22" || !strings.Contains(c.SQL, "jsonb") {
			require.NoError(t, err)
		}
	})
}
