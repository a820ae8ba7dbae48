package feed_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/chainindexer/chainindexer/test/fakechain"
)

func TestRowsThatGainAFieldAreSentAgain(t *testing.T) {
	w := newWorld(t, 0)
	w.Mine(fakechain.Tx{From: alice, Logs: []fakechain.Log{transfer(1)}})
	w.Start()
	w.AwaitScanned(w.MineEmpty(20))
	s := w.subscribe("events=token/transfer&from=start&order=commit")
	s.history()

	hold := w.node.Hold("eth_getLogs", fakechain.TransferTopic.Hex())
	w.index(strings.Replace(contract("token", token), "abi:", "transactionFields: [from], abi:", 1))
	assert.Contains(t, string(s.expect("reset", "add 1")[1].Data), `"tx_from":null`)
	hold.Release()
	assert.Contains(t, string(s.expect("add 1")[0].Data), fmt.Sprintf(`"tx_from":"%#x"`, alice[:]))
}

func TestASlowSearchGivesUpItsSnapshot(t *testing.T) {
	w := newWorld(t, 0)
	w.MineEmpty(1100)
	w.Start()
	w.AwaitScanned(w.MineLogs(transfer(1)))
	table := w.Rows(`SELECT '_events_' || number FROM _tables WHERE view = 'token_transfer'`)[0]
	lock, err := w.DB.Begin(t.Context())
	require.NoError(t, err)
	_, err = lock.Exec(t.Context(), `LOCK `+table)
	require.NoError(t, err)
	go func() {
		defer lock.Rollback(t.Context()) //nolint:errcheck // it only lets go of the lock
		for t.Context().Err() == nil {
			var waited bool
			err := lock.QueryRow(t.Context(), `
				SELECT EXISTS (SELECT FROM pg_locks WHERE relation = $1::text::regclass AND waitstart < clock_timestamp() - '1 s'::interval)
				FROM pg_sleep(0.05)`, table).Scan(&waited)
			if waited || err != nil {
				return
			}
		}
	}()
	s := w.subscribe("events=token/transfer&from=start")
	first, err := s.Next()
	require.NoError(t, err)
	assert.Contains(t, string(first), `"block":1023,"live":false`)
	s.expect("add 1")
}

func TestFinalizedLogsWaitForTheLastContract(t *testing.T) {
	w := newWorld(t, 0)
	for range 30 {
		w.MineLogs(transfer(1), fakechain.Transfer(other, alice, bob, 2))
	}
	w.index(contract("token", token), contract("other", other))
	w.Once()
	w.Start()
	count := func(filter string) int {
		var page struct{ Items []row }
		_, body := w.Get("/v1/logs?" + filter)
		require.NoError(t, json.Unmarshal([]byte(body), &page), body)
		return len(page.Items)
	}
	w.subscribe("").history()
	assert.Equal(t, 2*int(w.Finalized()), count("finalized=true"))
	w.Rows(`UPDATE _contracts SET finalized_block = 10 WHERE name = 'other'`) // as while its later blocks are read again
	assert.Equal(t, 2*10, count("finalized=true"))
	assert.Equal(t, 2*10, count("finalized.ne=false"))
	assert.Equal(t, 2*27, count("confirmed=true"))
}
