//go:build bench

package bench

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"net/http"
	"os"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/chainindexer/chainindexer/test/fakechain"
)

const (
	transferPath  = "/v1/events/token0/transfer"
	transferQuery = `query($from: Bytes!, $order: Order, $fromBlock: Long, $toBlock: Long, $after: String) {
		token0_transfer(where: {from: {eq: $from}}, order: $order, fromBlock: $fromBlock, toBlock: $toBlock, after: $after) {
			nodes { block_number block_time block_hash log_index tx_index tx_hash contract_address confirmations confirmed finalized from to value }
			pageInfo { endCursor } } }`
	apiClients = 8
)

// apiCall is a GET or, with a body, a POST.
type apiCall struct {
	path string
	body []byte
}

// apiClient keeps one connection, without the goroutines of http.Transport, since it shares the cores with the server.
type apiClient struct {
	conn   net.Conn
	reader *bufio.Reader
	answer bytes.Buffer
}

func dialAPI(b *testing.B, address string) *apiClient {
	conn, err := net.Dial("tcp", address)
	require.NoError(b, err)
	b.Cleanup(func() { _ = conn.Close() })
	return &apiClient{conn: conn, reader: bufio.NewReader(conn)}
}

func (c *apiClient) do(call apiCall) (err error) {
	if host := c.conn.RemoteAddr(); call.body == nil {
		_, err = fmt.Fprintf(c.conn, "GET %s HTTP/1.1\r\nHost: %s\r\n\r\n", call.path, host)
	} else {
		_, err = fmt.Fprintf(c.conn, "POST %s HTTP/1.1\r\nHost: %s\r\nContent-Type: application/json\r\nContent-Length: %d\r\n\r\n%s",
			call.path, host, len(call.body), call.body)
	}
	if err != nil {
		return err
	}
	response, err := http.ReadResponse(c.reader, nil)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	c.answer.Reset()
	if _, err = c.answer.ReadFrom(response.Body); err == nil && (response.StatusCode != http.StatusOK || bytes.HasPrefix(c.answer.Bytes(), []byte(`{"errors"`))) {
		err = fmt.Errorf("%s: %.300s", call.path, &c.answer)
	}
	return err
}

// BenchmarkAPI reads 10 million transfers, or as many as API_ROWS says. Each page has 100 rows, unless its name says not.
func BenchmarkAPI(b *testing.B) {
	rows, err := strconv.Atoi(cmp.Or(os.Getenv("API_ROWS"), "10000000"))
	require.NoError(b, err)
	c := dense(b, rows, 1)
	ix := fresh(b, c.Endpoint(), tokens(1, ""))
	ix.Once()
	ix.Rows("CHECKPOINT")
	ix.Start()
	ix.AwaitCondition("Backfilled", "Complete")
	address, head, rng := ix.Address("listen"), c.Head().Number, rand.New(rand.NewPCG(7, 7))
	senders := ix.Rows(`SELECT hex("from") FROM token0_transfer GROUP BY "from" HAVING count(*) >= 500 ORDER BY 1`)

	// deep draws a list, and a place anywhere in it that has two pages after it.
	deep := func() (sender, order, bound string, block uint64) {
		if sender, block = senders[rng.IntN(len(senders))], rng.Uint64N(head/2); rng.IntN(2) == 0 {
			return sender, "asc", "fromBlock", block
		}
		return sender, "desc", "toBlock", head - block
	}
	var client *apiClient
	cursorOf := func(call apiCall, key string) string {
		require.NoError(b, client.do(call))
		_, rest, found := strings.Cut(client.answer.String(), `"`+key+`":"`)
		require.True(b, found, "%s has no second page", call.path)
		return rest[:strings.IndexByte(rest, '"')]
	}
	second := func(format string, args ...any) apiCall {
		path := transferPath + fmt.Sprintf(format, args...)
		return apiCall{path: path + "&cursor=" + cursorOf(apiCall{path: path}, "next")}
	}
	for _, variant := range []struct {
		name string
		draw func() apiCall
	}{
		{"rest", func() apiCall {
			sender, order, bound, block := deep()
			return second("?from=%s&order=%s&%s=%d", sender, order, bound, block)
		}},
		{"graphql", func() apiCall {
			sender, order, bound, block := deep()
			variables := map[string]any{"from": sender, "order": order, bound: block}
			call := func() apiCall {
				body, err := json.Marshal(map[string]any{"query": transferQuery, "variables": variables})
				require.NoError(b, err)
				return apiCall{"/graphql", body}
			}
			variables["after"] = cursorOf(call(), "endCursor")
			return call()
		}},
		{"rest-busiest", func() apiCall { return second("?to=%s&fromBlock=%d", fakechain.Address(1000), rng.Uint64N(head/2)) }},
		{"rest-time", func() apiCall { return second("?fromTime=%d", c.Header(rng.Uint64N(head-5)).Time) }},
		{"rest-rare-short", func() apiCall {
			return apiCall{path: fmt.Sprintf("%s?order=desc&to=%s", transferPath, fakechain.Address(100_000+rng.Uint64N(100_000)))}
		}},
	} {
		b.Run(variant.name, func(b *testing.B) {
			client = dialAPI(b, address)
			calls := make([]apiCall, 1000)
			for i := range calls {
				calls[i] = variant.draw()
			}
			timeEach(b, address, calls)
			flood(b, address, calls)
		})
	}
	b.Run("activity", func(b *testing.B) {
		calls := make([]apiCall, 40)
		for i := range calls {
			calls[i].path = "/v1/activity?event=token0/transfer"
		}
		timeEach(b, address, calls)
	})
	ix.Stop()
	for format, lines := range map[string]int{"ndjson": rows, "csv": rows + 1} {
		b.Run("export-"+format, func(b *testing.B) {
			ix.Start() // so that the peak is the export's
			ix.AwaitCondition("Backfilled", "Complete")
			peak, start := watchMemory(ix.Process().Pid), time.Now()
			require.Equal(b, lines, countLines(b, "http://"+ix.Address("listen")+transferPath+"?format="+format))
			b.ReportMetric(float64(rows)/time.Since(start).Seconds(), "rows/s")
			ix.Stop()
			b.ReportMetric(float64(<-peak)/1024, "peak-MB")
			b.ReportMetric(0, "ns/op")
		})
	}
}

func timeEach(b *testing.B, address string, calls []apiCall) {
	client, times := dialAPI(b, address), make([]time.Duration, len(calls))
	for i, call := range calls {
		start := time.Now()
		require.NoError(b, client.do(call))
		times[i] = time.Since(start)
	}
	reportSpread(b, times)
}

// flood has several clients make the calls, twenty times over.
func flood(b *testing.B, address string, calls []apiCall) {
	var clients errgroup.Group
	var made, rows atomic.Int64
	total, start := int64(20*len(calls)), time.Now()
	for range apiClients {
		client := dialAPI(b, address)
		clients.Go(func() error {
			for i := made.Add(1); i <= total; i = made.Add(1) {
				if err := client.do(calls[int(i)%len(calls)]); err != nil {
					return err
				}
				if i <= int64(len(calls)) {
					rows.Add(int64(bytes.Count(client.answer.Bytes(), []byte(`"tx_hash"`))))
				}
			}
			return nil
		})
	}
	require.NoError(b, clients.Wait())
	b.ReportMetric(float64(total)/time.Since(start).Seconds(), "requests/s")
	b.ReportMetric(float64(rows.Load())/float64(len(calls)), "rows/page")
}

func countLines(b *testing.B, url string) (lines int) {
	response, err := http.Get(url)
	require.NoError(b, err)
	defer response.Body.Close()
	for reader := bufio.NewReaderSize(response.Body, 256<<10); ; lines++ {
		if _, err := reader.ReadSlice('\n'); err != nil {
			require.ErrorIs(b, err, io.EOF)
			return lines
		}
	}
}
