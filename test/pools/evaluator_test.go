package pools

import (
	"context"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"sync"
	"testing"
	"time"

	"github.com/ethereum/go-ethereum/core/types"
	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/chainindexer/chainindexer/api/v1alpha1"
	"github.com/chainindexer/chainindexer/hack/devnet"
	"github.com/chainindexer/chainindexer/indexer/chain"
	"github.com/chainindexer/chainindexer/test/harness"
)

type wakeUp struct {
	Chain  int
	AsOf   time.Time
	Source string
	// found is what the listener saw of the hour at once: the metrics, their sources, and whether the cursor had passed.
	found string
}

// listen does as an outside reader does, on a role that may only read the views.
func listen(t *testing.T, url, role string) <-chan wakeUp {
	conn, err := pgx.Connect(t.Context(), url)
	require.NoError(t, err)
	_, err = conn.Exec(t.Context(), `SET ROLE `+role+`; SET default_transaction_read_only = on; LISTEN lpsignal_metrics`)
	require.NoError(t, err)
	wakeUps := make(chan wakeUp, 1000)
	go func() {
		defer conn.Close(context.Background())
		for {
			note, err := conn.WaitForNotification(t.Context())
			if err != nil {
				return
			}
			var w wakeUp
			if err = json.Unmarshal([]byte(note.Payload), &w); err == nil {
				err = conn.QueryRow(t.Context(), `
					SELECT concat_ws(' ', count(*), string_agg(DISTINCT source, ','), (SELECT as_of >= $1 FROM test.opp_cursor))
					FROM test.pool_metric WHERE as_of = $1`, w.AsOf).Scan(&w.found)
			}
			if err != nil {
				w.found = err.Error()
			}
			wakeUps <- w
		}
	}()
	return wakeUps
}

func TestEachHourIsJudgedOnceInOrderFromOneSource(t *testing.T) {
	t.Parallel()
	const history, hours = 24, 44
	random := harness.Seeded(t)
	m := newMarket(t, devnet.Options{})
	m.trade(30*time.Minute, history)
	m.pass(history)
	m.FinalizeAll()

	role := fmt.Sprint("reader_", rand.Uint64()) // roles outlast a database
	ix := harness.New(t, spec+"\ndatabase: {readers: [%s]}", m.Proxy.URL, m.listed(), role)
	ix.Rows(`CREATE ROLE ` + role)
	wakeUps := listen(t, ix.URL, role)
	start := func() { ix.Start("--clock-file", m.Clock) }
	start()
	ix.AwaitRows(`SELECT as_of = `+at(history)+` FROM opp_cursor`, "t")
	assert.Equal(t, metav1.ConditionTrue, ix.AwaitCondition(v1alpha1.ConditionSignalsReady, "EnoughHours").Status)

	// Commits of the evaluator are slow, so that kills land in them, and fail while the table has a row.
	// They note how many rows of the hour each source has.
	ix.Rows(`
		CREATE TABLE outage ();
		CREATE FUNCTION hinder() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
			IF EXISTS (SELECT FROM test.outage) THEN RAISE 'an outage'; END IF;
			INSERT INTO test.sources VALUES (new.hour, new.source,
				(SELECT count(*) FROM test.head_pool_hour WHERE hour = new.hour), (SELECT count(*) FROM test.pool_hour WHERE hour = new.hour));
			PERFORM pg_sleep(0.02);
			RETURN NULL;
		END $$;
		CREATE TABLE sources (hour timestamptz, source text, head bigint, archive bigint);
		CREATE CONSTRAINT TRIGGER hinder AFTER UPDATE ON _opp_cursor INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION hinder()`)

	// A lost hour gets no snapshot, since every capture of it fails. The first hour has one and the last has none.
	// The endpoint that loses them is the only one, and the follower reads its receipts.
	var mu sync.Mutex
	var lost chain.Ranges
	m.Proxy.DropLogs(func(l types.Log) bool {
		mu.Lock()
		defer mu.Unlock()
		return lost.Has(l.BlockNumber)
	})
	down := false
	for n := history; n < hours; n++ {
		m.trade(30*time.Minute, n+1)
		failing := n == hours-1 || n > history && random.IntN(4) == 0
		if failing {
			mu.Lock()
			lost = lost.Plus(chain.Range{From: m.LastBefore(hour(n)) + 1, To: m.head().Number})
			mu.Unlock()
		}
		m.pass(n + 1)
		switch {
		case n == history:
			ix.AwaitRows(`SELECT hour = `+at(n)+`, source FROM opp_cursor`, "t|head")
		case !down && !failing && random.IntN(2) == 0:
			ix.AwaitRows(`SELECT EXISTS (SELECT FROM head_hour WHERE hour = `+at(n)+`)`, "t")
		case !down:
			ix.AwaitScanned(m.head())
		}
		if random.IntN(3) == 0 {
			m.Finalize(m.head().Number - random.Uint64N(4))
		}
		ix.Rows(map[bool]string{true: `INSERT INTO outage DEFAULT VALUES`, false: `DELETE FROM outage`}[random.IntN(5) == 0])
		switch {
		case down:
			start()
			down = false
		case random.IntN(4) == 0:
			ix.Kill()
			down = true
		}
	}
	ix.Rows(`DELETE FROM outage`)
	ix.Kill()
	m.FinalizeAll()
	ix.Once()

	var sources []string
	for n := range hours {
		w := <-wakeUps
		want := wakeUp{devnet.ChainID, hour(n + 1), w.Source, "9 " + w.Source + " t"}
		if n+1 < 24 {
			want.found = "0 t"
		}
		require.Equal(t, want, w)
		if n >= history {
			sources = append(sources, map[string]string{"head": "head|3|0", "archive": "archive|0|3"}[w.Source])
		}
	}
	assert.Equal(t, sources, ix.Rows(`SELECT source, head, archive FROM sources ORDER BY hour`))
	assert.Subset(t, sources, []string{"head|3|0", "archive|0|3"})
	ix.Rows(`NOTIFY lpsignal_metrics, '{"source": "the end"}'`)
	assert.Equal(t, "the end", (<-wakeUps).Source)
}
