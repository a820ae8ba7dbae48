package signals

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/chainindexer/chainindexer/hack/devnet"
	"github.com/chainindexer/chainindexer/test/brokers"
	"github.com/chainindexer/chainindexer/test/harness"
	"github.com/chainindexer/chainindexer/test/must"
)

// everyHour has each pool that traded send two signals an hour, from two of the writer's loops.
var everyHour = "cooldown: 1h, rules: [" + rulesOf("opportunity", "good", "hour.swap_count > 0") + ", " + rulesOf("risk", "bad", "hour.swap_count > 0") + "]"

type member struct {
	*market
	ix *harness.Indexer
}

// join starts a chain with one pool, and its indexer on the database of another.
func join(t *testing.T, database *harness.Indexer, chainID int64, namespace, schema, more string) member {
	m := member{newMarket(t, chainID), database.Twin()}
	m.pool("ANY", 1e6)
	m.usualHours(1)
	m.FinalizeAll()
	m.ix.Apply("database: {schema: %s}\n%s%s", schema, m.spec(m.Proxy.URL, "group: desk, "+everyHour), more)
	m.ix.SetMetadata(fmt.Sprintf("{name: %s, namespace: %s}", schema, namespace))
	m.ix.Start("--clock-file", m.Clock)
	m.ix.AwaitRows(fmt.Sprintf(`SELECT count(*) FROM %s.opp_cursor`, schema), "1")
	return m
}

// tradeIn ends an hour that has a swap.
func (m *market) tradeIn(hour int) {
	busy(m.pools[0], 1, 0)
	m.mine(hour, 30)
	m.mine(hour+1, 0)
	m.FinalizeAll()
}

func TestAGroupHasOneOrder(t *testing.T) {
	t.Parallel()
	hook := brokers.NewWebhook(t)
	fields, secrets := hook.Sink()
	sink := fmt.Sprintf("\nsinks: [{name: hook, signals: {kinds: [custom], chains: [1002, 1003]}, %s}]%s%s", fields, brokers.TLSSecret(), secrets)
	db := harness.New(t, "")
	members := []member{join(t, db, 1001, "default", "test", sink), join(t, db, 1002, "default", "second", ""), join(t, db, 1003, "default", "third", "")}
	first := members[0].ix
	standby := members[1].ix.Twin()
	standby.Start("--clock-file", members[1].Clock)
	addresses := []string{first.Address("listen"), members[2].ix.Address("listen"), standby.Address("listen")}

	// The first chain's commits are slow, so that the others take later ids meanwhile.
	table := first.Rows(`SELECT format('%I._signals', nspname) FROM pg_namespace WHERE nspname LIKE 'signals:desk:%'`)[0]
	first.Rows(`CREATE FUNCTION dawdle() RETURNS trigger LANGUAGE plpgsql AS
		'BEGIN PERFORM pg_sleep(CASE NEW.chain WHEN 1001 THEN 0.3 ELSE random() / 20 END); RETURN NULL; END'`)
	first.Rows(`CREATE CONSTRAINT TRIGGER dawdle AFTER INSERT ON ` + table + ` INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION dawdle()`)
	ctx, stop := context.WithCancel(t.Context())
	var running sync.WaitGroup
	defer running.Wait()
	defer stop()
	wanderers := make([]wanderer, 3)
	for i := range wanderers {
		running.Go(func() { wanderers[i].run(ctx, t, uint64(i), addresses) })
	}
	const hours = 6
	for hour := 1; hour <= hours; hour++ {
		members[0].tradeIn(hour)
		first.AwaitRows(fmt.Sprintf(`SELECT EXISTS (SELECT FROM pg_stat_activity WHERE datname = current_database() AND wait_event = 'PgSleep')
			OR (SELECT count(*) = %d FROM signals WHERE chain = 1001)`, 2*hour), "t")
		members[1].tradeIn(hour)
		members[2].tradeIn(hour)
		first.AwaitRows(`SELECT count(*) FROM signals`, fmt.Sprint(6*hour))
	}
	ids := first.Rows(`SELECT id FROM signals ORDER BY id`)
	for i := range wanderers {
		first.Await(func() error {
			if seen := wanderers[i].seen(); !slices.Contains(seen, ids[len(ids)-1]) {
				return fmt.Errorf("subscriber %d has only %v", i, seen)
			}
			return nil
		})
		require.Equal(t, ids, wanderers[i].seen())
	}
	stop()

	t.Run("a page's cursor is good on any member", func(t *testing.T) {
		var paged []string
		for path, turn := "/v1/signals?limit=7", 0; path != ""; turn++ {
			p := get[signal](t, members[turn%3].ix, path)
			for _, s := range p.Items {
				paged = append(paged, fmt.Sprint(s.ID))
			}
			if path = ""; p.Next != nil {
				path = "/v1/signals?limit=7&cursor=" + *p.Next
			}
		}
		assert.Equal(t, ids, paged)
	})
	t.Run("GraphQL", func(t *testing.T) {
		_, body := standby.Get("/graphql?query=" + url.QueryEscape(`{ signals(first: 1, order: desc) { nodes { id kind } } }`))
		assert.JSONEq(t, `{"data":{"signals":{"nodes":[{"id":`+ids[len(ids)-1]+`,"kind":"custom"}]}}}`, body)

		subscription := `{"query": "subscription { signals(from: \"start\", where: {chain: {eq: 1003}}) { data { id } } }"}`
		request, _ := http.NewRequestWithContext(t.Context(), http.MethodPost, "http://"+standby.Address("listen")+"/graphql", strings.NewReader(subscription))
		request.Header.Set("Content-Type", "application/json")
		stream, err := harness.RequestEvents(request)
		require.NoError(t, err)
		for _, id := range first.Rows(`SELECT id FROM signals WHERE chain = 1003 ORDER BY id`) {
			data, err := stream.Next()
			require.NoError(t, err)
			require.JSONEq(t, `{"data":{"signals":{"data":{"id":`+id+`}}}}`, string(data))
		}
	})
	t.Run("a sink gets the chains that it names", func(t *testing.T) {
		want := first.Rows(`SELECT id FROM signals WHERE chain <> 1001 ORDER BY id`)
		first.Await(func() error {
			var got []string
			for _, body := range hook.Messages() {
				var m message
				require.NoError(t, json.Unmarshal(body, &m))
				got = append(got, fmt.Sprint(m.Data.ID))
			}
			if !slices.Equal(want, got) {
				return fmt.Errorf("the sink has %v, not %v", got, want)
			}
			return nil
		})
	})
	t.Run("a member that freezes with the lock does not keep it", func(t *testing.T) {
		frozen := join(t, db, 1005, "default", "frozen", "")
		defer first.Rows(`DELETE FROM _group_members WHERE resource = 'frozen'`)
		defer frozen.ix.Kill()
		first.Rows(`CREATE FUNCTION linger() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN PERFORM pg_advisory_xact_lock(7); RETURN NULL; END'`)
		first.Rows(`CREATE TRIGGER linger AFTER INSERT ON ` + table + ` FOR EACH ROW WHEN (NEW.chain = 1005) EXECUTE FUNCTION linger()`)
		gate := must.Get(first.DB.Begin(t.Context()))
		defer func() { _ = gate.Rollback(t.Context()) }()
		must.Get(gate.Exec(t.Context(), `SELECT pg_advisory_xact_lock(7)`))
		frozen.tradeIn(1)
		first.AwaitRows(`SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND wait_event = 'advisory'`, "1")
		require.NoError(t, frozen.ix.Process().Signal(syscall.SIGSTOP))
		require.NoError(t, gate.Rollback(t.Context()))
		members[0].tradeIn(hours + 1)
		first.AwaitRows(`SELECT count(*) FROM signals WHERE chain = 1001`, fmt.Sprint(2*hours+2))
	})
	t.Run("a chain is Delayed past 45 minutes, also one whose indexer has died", func(t *testing.T) {
		awaitTime(first, `SELECT archived_until FROM signal_chains WHERE chain = 1003`, at(hours+1, 0))
		members[2].ix.Kill()
		members[1].mine(hours+2, 0)
		members[1].FinalizeAll()
		awaitTime(first, `SELECT min(archived_until) FROM signal_chains WHERE chain <> 1003`, at(hours+2, 0))
		for minutes, third := range map[int]string{45: "Synced", 46: "Delayed"} {
			require.NoError(t, devnet.SetClock(members[0].Clock, at(hours+2, minutes)))
			type state struct{ Resource, State string }
			want := []state{{"test", "Synced"}, {"second", "Synced"}, {"third", third}}
			first.Await(func() error {
				if got := get[state](t, first, "/v1/signals/chains").Items; !slices.Equal(want, got) {
					return fmt.Errorf("the chains are %v, not %v", got, want)
				}
				return nil
			})
		}
	})
	t.Run("a member that stays away for 7 days leaves the list", func(t *testing.T) {
		for away, members := range map[string]int{"167 hours": 3, "169 hours": 2} {
			first.Rows(`UPDATE _group_members SET seen_at = now() - interval '` + away + `' WHERE resource = 'third'`)
			assert.Len(t, get[struct{}](t, first, "/v1/signals/chains").Items, members)
		}
	})
	t.Run("another namespace has another group", func(t *testing.T) {
		stranger := join(t, db, 1004, "elsewhere", "stranger", "")
		stranger.tradeIn(1)
		first.AwaitRows(`SELECT id, chain FROM stranger.signals ORDER BY id`, "1|1004", "2|1004")
		assert.Empty(t, first.Rows(`SELECT id FROM signals WHERE chain = 1004`))
		code, _ := stranger.ix.Get("/v1/signals?limit=1&cursor=" + *get[signal](t, first, "/v1/signals?limit=1").Next)
		assert.Equal(t, http.StatusGone, code)
	})
}

func TestAWriterThatStopsInTheMiddleOfABatchLosesTheLock(t *testing.T) {
	t.Parallel()
	m := join(t, harness.New(t, ""), 1001, "default", "test", "")
	frozen := must.Get(pgconn.Connect(t.Context(), m.ix.URL))
	defer frozen.Close(t.Context())
	require.NoError(t, frozen.Exec(t.Context(), `BEGIN; SET LOCAL idle_in_transaction_session_timeout = '5s'`).Close())
	batch := frozen.StartPipeline(t.Context()) // which never gets its Sync
	batch.SendQueryParams(`SELECT pg_advisory_xact_lock(hashtext('chainindexer signals'), stamp) FROM test._group_signals WHERE id = 0`, nil, nil, nil, nil)
	require.NoError(t, batch.Flush())
	holds := fmt.Sprintf(`SELECT count(*) FROM pg_locks WHERE locktype = 'advisory' AND granted AND pid = %d`, frozen.PID())
	m.ix.AwaitRows(holds, "1")

	m.tradeIn(1)
	m.ix.AwaitRows(`SELECT count(*) FROM signals`, "2")
	assert.Equal(t, []string{"0"}, m.ix.Rows(holds))
}
