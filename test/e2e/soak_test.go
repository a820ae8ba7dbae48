//go:build e2e

package e2e

import (
	"context"
	"encoding/base64"

	"math/rand/v2"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/chainindexer/chainindexer/api/v1alpha1"
	"github.com/chainindexer/chainindexer/internal/localpg"
)

// TestSoak runs three chains under random faults for SOAK_TIME. It must run as root on the node, since it signals pods'
// processes, calls Services by their addresses, and mounts a small disk.
func TestSoak(t *testing.T) {
	length, err := time.ParseDuration(os.Getenv("SOAK_TIME"))
	if err != nil {
		t.Skip("make soak sets SOAK_TIME")
	}
	seed := uint64(time.Now().Unix())
	if given, err := strconv.ParseUint(os.Getenv("SEED"), 10, 64); err == nil {
		seed = given
	}
	t.Logf("SEED=%d", seed)
	rng := rand.New(rand.NewPCG(seed, 0))

	disk := smallDisk(t)
	postgres, err := localpg.Start(t.Context(), filepath.Join(disk, "postgres"), "max_connections=300", "max_wal_size=256MB")
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, postgres.Stop()) })
	database, err := url.Parse(postgres.URL())
	require.NoError(t, err)

	install(t)
	setSecret(t, "soak", map[string]string{
		"database": reachable(t, database.String()), "token": apiKey,
		"signing": "whsec_" + base64.StdEncoding.EncodeToString([]byte(strings.Repeat(apiKey, 2))),
	})
	broker := startBroker(t)
	// The first is never killed or edited, so that its processes are old enough to show a leak.
	chains := []*soaked{soak(t, "steady", 2, broker, seed), soak(t, "slow", 12, broker, seed), soak(t, "fast", 0, broker, seed)}
	ctx, stop := context.WithCancel(t.Context())
	var readers sync.WaitGroup
	defer readers.Wait()
	defer stop()
	for _, c := range chains {
		await(t, c.name, ready)
		c.read(ctx, t, &readers)
	}
	pick := func(among []*soaked) *soaked { return among[rng.IntN(len(among))] }
	faults := []struct {
		name   string
		weight int
		strike func()
	}{
		{"kill", 3, func() {
			if pods := podsOf(t, pick(chains[1:]).name, "indexer"); len(pods) > 0 {
				_, _ = run("", "kubectl", "delete", "pod", pods[rng.IntN(len(pods))], "--force") // a rollout may be ahead of us
			}
		}},
		{"reorg", 8, func() { pick(chains).fork(1 + rng.IntN(soakFinality/2)) }},
		{"endpoint fault", 5, func() { pick(chains).trouble(rng) }},
		{"database restart", 1, func() { require.NoError(t, postgres.Restart(t.Context())) }},
		{"edit", 2, func() { pick(chains[1:]).apply(t, rng) }},
		{"webhook outage", 2, func() { pick(chains).webhookDown.Store(rng.IntN(2) == 0) }},
	}
	var lottery []int
	for i, fault := range faults {
		lottery = append(lottery, slices.Repeat([]int{i}, fault.weight)...)
	}
	settle := func(t *testing.T) {
		for _, c := range chains {
			c.settle(t, postgres.URL())
		}
	}

	const rounds = 3
	struck := map[string]int{}
	var usages []usage
	for range rounds {
		for end, pace := time.Now().Add(length/rounds), time.Tick(3*time.Second); time.Now().Before(end); <-pace {
			fault := faults[lottery[rng.IntN(len(lottery))]]
			fault.strike()
			struck[fault.name]++
		}
		settle(t)
		usages = append(usages, measure(t, postgres.URL()))
		t.Logf("exact after %v: %v", struck, usages[len(usages)-1])
	}
	for _, c := range chains {
		t.Logf("%s: %d blocks, %d rows, %d retractions by the feed, %d pages read", c.name, c.Head().Number, len(c.truth()), c.copies["feed"].retractions(), c.pages.Load())
	}

	t.Run("memory, goroutines and connections stay flat", func(t *testing.T) {
		for name, first := range usages[0] {
			require.Contains(t, usages[rounds-1], name, "a process has been replaced")
			assert.LessOrEqual(t, usages[rounds-1][name], 1.25*first+15, name)
		}
		assert.Equal(t, "0 0", kubectl(t, "get", "pods", "--selector", "app.kubernetes.io/instance=steady", "--output", "jsonpath={..restartCount}"))
	})

	t.Run("a full disk stops it cleanly, and it resumes", func(t *testing.T) {
		ballast := fill(t, disk)
		for _, c := range chains {
			await(t, c.name, condition(v1alpha1.ConditionReady, metav1.ConditionFalse, ""))
			t.Log(kubectl(t, "get", "chainindexer", c.name, "--no-headers"))
		}
		require.NoError(t, os.Remove(ballast))
		require.NoError(t, postgres.Restart(t.Context())) // it ends by itself if its log cannot be written
		settle(t)
		assert.Equal(t, "0 0", kubectl(t, "get", "pods", "--selector", "app.kubernetes.io/instance=steady", "--output", "jsonpath={..restartCount}"))
	})
}

// usage is what the long-lived processes hold, by name.
type usage map[string]float64

// measure takes the least of a few readings, since a leak raises the floor.
func measure(t *testing.T, databaseURL string) usage {
	least := usage{}
	note := func(name string, value float64) {
		if old, seen := least[name]; !seen || value < old {
			least[name] = float64(int(value))
		}
	}
	pods := podsOf(t, "steady", "indexer")
	for range 5 {
		for _, series := range []struct {
			name, metric string
			unit         float64
		}{{"MB", "process_resident_memory_bytes", 1 << 20}, {"goroutines", "go_goroutines", 1}, {"files", "process_open_fds", 1}} {
			// The lease may have moved between the two.
			note(series.name, (metric(t, pods[0], series.metric)+metric(t, pods[1], series.metric))/series.unit)
		}
		note("connections", float64(len(query(t, databaseURL, `SELECT '' FROM pg_stat_activity WHERE application_name = 'chainindexer'`))))
	}
	return least
}

func smallDisk(t *testing.T) string {
	disk, err := os.MkdirTemp("", "soak")
	require.NoError(t, err)
	mount(t, "mount", "-t", "tmpfs", "-o", "size=2g,mode=755", "tmpfs", disk)
	t.Cleanup(func() {
		mount(t, "umount", "--lazy", disk)
		assert.NoError(t, os.Remove(disk))
	})
	return disk
}

func mount(t *testing.T, program string, args ...string) {
	output, err := exec.Command(program, args...).CombinedOutput()
	require.NoError(t, err, "%s", output)
}

// fill returns a file that takes all the room of a disk.
func fill(t *testing.T, disk string) string {
	file, err := os.Create(filepath.Join(disk, "ballast"))
	require.NoError(t, err)
	defer file.Close()
	for block := make([]byte, 1<<20); err == nil; {
		_, err = file.Write(block)
	}
	require.ErrorIs(t, err, syscall.ENOSPC)
	return file.Name()
}
