package signals

import (
	"fmt"
	"math/rand/v2"
	"net/url"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/chainindexer/chainindexer/hack/devnet"
	"github.com/chainindexer/chainindexer/test/harness"
)

func TestAChangeOfGroupKeepsSignalsAndScoresThem(t *testing.T) {
	t.Parallel()
	m := newMarket(t, devnet.ChainID)
	p := m.pool("ANY", 1e6)
	m.usualHours(24)
	m.FinalizeAll()
	const settings = "burst: {minSwaps: 1, hourlyOnly: true}"
	ix := m.start(settings)
	awaitArchived(ix, 24)
	burst := func(hour int) {
		busy(p, 1, 10)
		m.mine(hour, 30)
		m.mine(hour+1, 0)
		m.FinalizeAll()
		awaitArchived(ix, hour+1)
	}
	const list = `SELECT id, score IS NOT NULL FROM signals ORDER BY as_of`
	burst(24)
	ix.AwaitRows(list, "1|f")

	ix.Apply("%s", m.spec(m.Proxy.URL, "group: desk, "+settings))
	ix.AwaitRows(list, "-1|f")
	m.usualHours(49)
	m.FinalizeAll()
	awaitArchived(ix, 49)
	burst(49)
	ix.AwaitRows(list, "-1|t", "1|f")
	earlier := get[signal](t, ix, "/v1/signals?limit=1")
	assert.Equal(t, at(25, 0), earlier.Items[0].AsOf)
	assert.Equal(t, at(50, 0), get[signal](t, ix, "/v1/signals?limit=1&cursor="+*earlier.Next).Items[0].AsOf)

	pushed := subscribe(t, ix, "from=start")()
	assert.Equal(t, at(50, 0), pushed.Data.AsOf, "what was sent before is not pushed again")

	ix.Apply("%s", m.spec(m.Proxy.URL, settings))
	ix.AwaitRows(list, "1|t", "-1|f")
}

func TestOnlyAGroupNeedsTheRightToCreateASchema(t *testing.T) {
	t.Parallel()
	m := newMarket(t, devnet.ChainID)
	m.pool("ANY", 1e6)
	ix := harness.New(t, "%s", m.spec(m.Proxy.URL, ""))
	role := fmt.Sprint("writer", rand.Uint64())
	ix.Rows(fmt.Sprintf(`CREATE ROLE %s LOGIN PASSWORD '%[1]s'; CREATE SCHEMA test AUTHORIZATION %[1]s`, role))
	defer ix.Rows(`DROP OWNED BY ` + role + ` CASCADE; DROP ROLE ` + role)
	database, err := url.Parse(ix.URL)
	require.NoError(t, err)
	database.User = url.UserPassword(role, role)
	ix.URL = database.String()
	ix.Start("--clock-file", m.Clock)
	ix.AwaitRows(`SELECT count(*) FROM signal_chains`, "1")
	ix.Stop()

	ix.Apply("%s", m.spec(m.Proxy.URL, "group: desk"))
	ix.Start("--clock-file", m.Clock)
	require.Error(t, ix.Wait())
	assert.Contains(t, ix.Output(), "give the group's resources one role, with CREATE on the database")
}
