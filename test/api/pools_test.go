package api_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/chainindexer/chainindexer/hack/devnet"
	"github.com/chainindexer/chainindexer/hack/devnet/dex"
	"github.com/chainindexer/chainindexer/test/harness"
	"github.com/chainindexer/chainindexer/test/scene"
)

func TestPools(t *testing.T) {
	t.Parallel()
	m := scene.Start(t, devnet.Options{})
	weth, usdc := m.Token("WETH", 18), m.Token("USDC", 6)
	pools := []*dex.Pool{m.UniswapV3.Pool(weth, usdc, 3000, 2000), m.UniswapV4.Pool(weth, usdc, 3000, 2000)}
	for _, p := range pools {
		p.Open(1, p.Around(0.2), 2e6)
	}
	require.NoError(t, m.Mine())
	trade := func(hours int) {
		end := scene.Genesis.Add(time.Duration(hours) * time.Hour)
		require.NoError(t, m.Trade(50*time.Minute, end.Add(-time.Second), pools...))
		require.NoError(t, m.MineAt(end))
	}
	trade(26)
	m.FinalizeAll()
	w := &world{t: t, header: http.Header{}, Indexer: harness.New(t,
		"chainId: 1337\nheadDepth: 0\npollInterval: 50ms\nendpoints: [{name: node, url: %q}]\npools: %s", m.Proxy.URL, m.PoolsSpec(48*time.Hour, usdc))}
	w.Start("--clock-file", m.Clock)
	w.AwaitRows(`SELECT count(*) FROM pool_hour WHERE final AND hour = '2026-03-03T01:00Z'`, "2")
	trade(27)
	w.AwaitRows(`SELECT count(DISTINCT pool) FROM pool_metric WHERE source = 'head' AND hour = '2026-03-03T02:00Z'`, "2")

	one := strings.ToLower(pools[1].ID)
	ofOne := " WHERE pool = bytes('" + one + "')"
	var paths []string
	for _, list := range []struct{ path, columns, sql string }{
		{"pools?", "pool dex", "SELECT hex(pool), dex FROM pools ORDER BY pool"},
		{"pools/hours?", "pool swap_count volume0", "SELECT hex(pool), swap_count, volume0 FROM pool_hour ORDER BY hour, pool"},
		{"pools/" + one + "/hours?fromTime=2026-03-03", "first_block", "SELECT first_block FROM pool_hour" + ofOne + " AND hour >= '2026-03-03' ORDER BY hour"},
		{"pools/" + one + "/head-hours?", "fee_growth0", "SELECT fee_growth0 FROM head_pool_hour" + ofOne + " ORDER BY hour"},
		{"head-hours?", "last_block", "SELECT last_block FROM head_hour ORDER BY hour"},
		{"pools/metrics?", "pool range_bps", "SELECT hex(pool), range_bps FROM pool_metric ORDER BY hour, pool, range_bps"},
		{"pools/" + one + "/metrics?range_bps=500", "tick_lower", "SELECT tick_lower FROM pool_metric" + ofOne + " AND range_bps = 500 ORDER BY hour"},
	} {
		want := w.Rows(list.sql)
		require.NotEmpty(t, want, list.sql)
		assert.Equal(t, want, columns(w.all(fmt.Sprint("/v1/", list.path, "&limit=", len(want)/3+1)), strings.Fields(list.columns)...), list.path)
		paths = append(paths, "/v1/"+list.path)
	}
	w.checkAgainstOpenAPI(paths...)
	assert.Equal(t, w.page("/v1/pools/"+one+"/metrics").Items,
		w.list(`{ list: pool_metric(where: {pool: {eq: "`+one+`"}}) { nodes`+w.selectAll("PoolMetric")+` } }`, nil).Nodes)
	assert.Contains(t, string(w.get("/v1/catalog").body), `"pools":true`)
	w.refused("/v1/pools/"+one+"/hours?pool="+one, http.StatusBadRequest, "pool is given more than once")
}
