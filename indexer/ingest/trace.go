package ingest

import (
	"context"
	"errors"
	"slices"

	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/trace"

	"github.com/chainindexer/chainindexer/indexer/chain"
	"github.com/chainindexer/chainindexer/indexer/fetch"
	"github.com/chainindexer/chainindexer/indexer/store"
)

// maxTracedHashes bounds a span's size. The change log leads from any transaction to its trace.
const maxTracedHashes = 1000

var tracer = otel.Tracer("github.com/chainindexer/chainindexer")

// startSpan begins a span, and returns the function that ends it with the blocks that it came to cover.
func startSpan(ctx context.Context, name string) (context.Context, func(*chain.Span, error)) {
	ctx, span := tracer.Start(ctx, name)
	return ctx, func(blocks *chain.Span, err error) {
		defer span.End()
		if failure, ok := errors.AsType[*fetch.Failure](err); ok {
			span.SetStatus(codes.Error, failure.Summary())
		} else if err != nil {
			span.SetStatus(codes.Error, store.Describe(err))
		} else if span.IsRecording() {
			span.SetAttributes(attribute.Int64("block.from", int64(blocks.From)), attribute.Int64("block.to", int64(blocks.To)),
				attribute.Int("logs", len(blocks.Logs)), attribute.String("endpoint", blocks.Endpoint), attribute.String("method", string(blocks.Method)))
		}
	}
}

// traceTransactions puts the hashes of the logs' transactions on the present span.
func traceTransactions(ctx context.Context, logs []chain.Log) {
	span := trace.SpanFromContext(ctx)
	if !span.IsRecording() {
		return
	}
	var hashes []string
	for i := 0; i < len(logs) && len(hashes) < maxTracedHashes; i++ {
		hashes = slices.Compact(append(hashes, logs[i].TxHash.Hex()))
	}
	span.SetAttributes(attribute.StringSlice("tx.hashes", hashes))
}

func traceID(ctx context.Context) string {
	if span := trace.SpanContextFromContext(ctx); span.IsSampled() {
		return span.TraceID().String()
	}
	return ""
}
