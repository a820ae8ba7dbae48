package devnet

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httputil"
	"net/url"

	"github.com/ethereum/go-ethereum/common/hexutil"
)

// Clamping serves the node over HTTP, but fails open as old nodes do: asked for logs past the head, it answers with
// the part that it has, and no error.
func Clamping(n *Node) http.Handler {
	target, _ := url.Parse(n.HTTPURL()) // made from a listener's address
	proxy := httputil.NewSingleHostReverseProxy(target)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var request any
		decoder := json.NewDecoder(r.Body)
		decoder.UseNumber() // ids go back as they came
		if err := decoder.Decode(&request); err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		clamp(request, n.Head().Number.Uint64())
		body, _ := json.Marshal(request) // it was JSON a moment ago
		r = r.Clone(r.Context())
		r.Body, r.ContentLength = io.NopCloser(bytes.NewReader(body)), int64(len(body))
		proxy.ServeHTTP(w, r)
	})
}

// clamp rewrites each eth_getLogs in a call or a batch.
func clamp(request any, head uint64) {
	if batch, ok := request.([]any); ok {
		for _, call := range batch {
			clamp(call, head)
		}
		return
	}
	call, _ := request.(map[string]any)
	params, _ := call["params"].([]any)
	if call["method"] != "eth_getLogs" || len(params) == 0 {
		return
	}
	filter, _ := params[0].(map[string]any)
	pastHead := func(field string) bool {
		text, _ := filter[field].(string)
		number, err := hexutil.DecodeUint64(text)
		return err == nil && number > head
	}
	if pastHead("fromBlock") {
		filter["fromBlock"], filter["toBlock"] = "0x0", "0x0" // the genesis block has no logs
	} else if pastHead("toBlock") {
		filter["toBlock"] = hexutil.EncodeUint64(head)
	}
}
