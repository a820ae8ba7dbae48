package main

import (
	"context"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/chainindexer/chainindexer/indexer"
)

const watchEvery = 250 * time.Millisecond

// watchFiles hands the engine each edit of the files, once they have stopped changing.
func (c *runCmd) watchFiles(ctx context.Context, engine *indexer.Engine, loaded string) {
	if slices.ContainsFunc(c.Files, readsOnce) {
		return
	}
	for last := loaded; ; {
		select {
		case <-ctx.Done():
			return
		case <-time.After(watchEvery):
		}
		now := fingerprint(c.Files)
		if now != last || now == loaded {
			last = now
			continue
		}
		loaded = now
		ci, err := c.load()
		if err == nil {
			err = engine.Update(ci)
		}
		if err != nil {
			engine.Reject(err)
			slog.Error("the edit cannot be applied; the spec before it stays in force", "error", err)
			continue
		}
		slog.Info("applying the edited spec")
	}
}

// readsOnce reports whether a path is standard input or a pipe.
func readsOnce(path string) bool {
	info, err := os.Stat(path)
	return path == "-" || path == "/dev/stdin" || err == nil && !info.IsDir() && !info.Mode().IsRegular()
}

// fingerprint changes when any file under the paths does.
func fingerprint(paths []string) string {
	var out strings.Builder
	for _, root := range paths {
		if resolved, err := filepath.EvalSymlinks(root); err == nil {
			root = resolved
		}
		_ = filepath.WalkDir(root, func(path string, entry fs.DirEntry, _ error) error { // what cannot be read is left out
			if info, err := os.Stat(path); err == nil && !entry.IsDir() {
				fmt.Fprintln(&out, path, info.Size(), info.ModTime())
			}
			return nil
		})
	}
	return out.String()
}
