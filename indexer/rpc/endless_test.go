package rpc

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/chainindexer/chainindexer/indexer/chain"
)

func TestAnAnswerThatTricklesForEverTimesOut(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		client := serve(t, func(w http.ResponseWriter, r *http.Request) {
			_, _ = io.Copy(io.Discard, r.Body)
			for r.Context().Err() == nil {
				_, _ = io.WriteString(w, " ")
				w.(http.Flusher).Flush()
				select {
				case <-time.After(time.Second):
				case <-r.Context().Done():
				}
			}
		})
		start := time.Now()
		assert.Equal(t, Timeout, KindOf(client.Do(t.Context(), heights(1)...)))
		assert.WithinDuration(t, start.Add(slowestAnswer), time.Now(), 2*time.Second)
	})
}

func TestAnEndlessValueIsAbandoned(t *testing.T) {
	client := serve(t, func(w http.ResponseWriter, _ *http.Request) {
		_, err := io.WriteString(w, `{"id":1,"result":[{"data":"0x`)
		for digits := bytes.Repeat([]byte("0"), 1<<20); err == nil; {
			_, err = w.Write(digits)
		}
	})
	err := client.Do(t.Context(), anyLogs(new([]chain.Log)))
	require.ErrorContains(t, err, fmt.Sprintf("one value in the answer is over %d bytes", largestValue))
	assert.Equal(t, TooManyResults, KindOf(err))
}
