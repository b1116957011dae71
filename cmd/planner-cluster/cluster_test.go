package main

import (
	"crypto/tls"
	"encoding/json"
	"encoding/pem"
	"io"
	"net"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/planner/cluster"
)

// solve makes 12 shards, and passes over them at least twice.
const solve = "solve --data runs.arrow --candidates plans.arrow --delta 0.1 --sample-runs 256 --json"

func TestOnARealServer(t *testing.T) {
	s := newSite(t)
	s.alone(t, "collect --system quadrotor --runs 3000 --out runs.arrow")
	s.alone(t, "collect --system quadrotor --runs 100 --seed 1 --out plans.arrow")
	want := s.alone(t, solve+" --save-model runs.model")
	for _, test := range []struct {
		name string
		run  func(t *testing.T, w *team, want string)
	}{
		{"two-workers", twoWorkers}, {"killed-worker", killedWorker}, {"damaged-files", damagedFiles},
		{"collect-and-compare", collectAndCompare}, {"tls", throughTLS}, {"restart", serverRestart},
		{"log-in-the-folder", logInTheFolder}, {"curved-model", curvedModel}, {"closed-loop", closedLoop},
	} {
		t.Run(test.name, func(t *testing.T) { test.run(t, s.newTeam(t), want) })
	}
}

func twoWorkers(t *testing.T, w *team, want string) {
	busy := map[*exec.Cmd]bool{}
	w.react = func(worker *exec.Cmd, _ cluster.Event) { busy[worker] = true }
	w.hire("")
	w.hire("--threads 1")
	require.Equal(t, want, w.succeed(solve))
	require.Equal(t, w.alone(t, "solve --model runs.model --delta 0.2"),
		w.succeed("solve --model runs.model --delta 0.2"))
	require.GreaterOrEqual(t, w.count("finished"), 3*12-1) // the last line may be on its way
	w.requireNothingRedone()
	w.mu.Lock()
	defer w.mu.Unlock()
	require.Len(t, busy, 2)
}

// requireSameAsAlone runs a command line with and without a worker, and returns the cluster's warnings.
func (w *team) requireSameAsAlone(line string) string {
	out := w.execute(line + " --quiet=false")
	require.Zero(w.t, out.status, out.stderr)
	require.Equal(w.t, w.alone(w.t, line), out.stdout)
	require.Positive(w.t, w.count("started"))
	return out.stderr
}

func logInTheFolder(t *testing.T, w *team, _ string) {
	const solve, madeHere = "solve --candidates plans.arrow --delta 0.1 --json --data ", "made on this machine"
	inside := filepath.Join(w.name, "large.parquet")
	require.NoError(t, os.Mkdir(filepath.Join(w.folder, w.name), 0o700))
	w.alone(t, "collect --system quadrotor --runs 140000 --out "+inside)
	w.hire("")
	w.hire("")
	require.NotContains(t, w.requireSameAsAlone(solve+inside), madeHere)
	w.mu.Lock()
	require.Contains(t, w.events[0].Shard, "of 2 of read task")
	w.mu.Unlock()

	require.NoError(t, os.Rename(filepath.Join(w.folder, inside), filepath.Join(w.folder, "outside.parquet")))
	require.Contains(t, w.requireSameAsAlone(solve+"outside.parquet"), madeHere)
	shards, err := os.ReadDir(filepath.Join(w.folder, w.name, "shards"))
	require.NoError(t, err)
	require.Len(t, shards, 5, "they have the same bytes, whoever makes them")
}

func curvedModel(t *testing.T, w *team, _ string) {
	w.hire("")
	for _, name := range []string{"fermenter", "rover"} {
		w.alone(t, "collect --runs 1200 --out curved.arrow --system "+name)
		w.requireSameAsAlone("solve --data curved.arrow --delta 0.3 --sample-runs 400 --json")
	}
}

func closedLoop(t *testing.T, w *team, _ string) {
	w.hire("")
	w.alone(t, "collect --system integrator --runs 4000 --seed 1 --out steps.arrow")
	// 256 runs without a failure show only 0.018, so the policy rests on the workers' replays.
	w.requireSameAsAlone("solve --data steps.arrow --loop closed --delta 0.016 --sample-runs 256 --json")
}

func killedWorker(t *testing.T, w *team, want string) {
	starts := 0
	w.react = func(worker *exec.Cmd, e cluster.Event) {
		if e.State == "started" {
			if starts++; starts == 17 {
				assert.NoError(t, worker.Process.Kill())
			}
		}
	}
	w.hire("")
	w.hire("")
	require.Equal(t, want, w.succeed(solve+" --worker-timeout 2s"))
	require.Greater(t, w.count("started"), 17)
	w.requireNothingRedone()
}

func serverRestart(t *testing.T, w *team, want string) {
	var once sync.Once
	w.react = func(*exec.Cmd, cluster.Event) {
		if len(w.events) >= 10 {
			once.Do(func() {
				kill(w.server)
				w.startServer(t)
			})
		}
	}
	first := w.server
	w.hire("")
	w.hire("")
	require.Equal(t, want, w.succeed(solve))
	w.requireNothingRedone()
	require.NotSame(t, first, w.server)
}

// damage flips a bit in a file of a section of the shared folder, and returns the file's name.
func damage(t *testing.T, w *team, section string) string {
	paths, err := filepath.Glob(filepath.Join(w.folder, w.name, section, "[0-9a-f]*"))
	require.NoError(t, err)
	data, err := os.ReadFile(paths[0])
	require.NoError(t, err)
	data[len(data)/2] ^= 1
	require.NoError(t, os.WriteFile(paths[0], data, 0o600))
	return filepath.Base(paths[0])
}

func damagedFiles(t *testing.T, w *team, want string) {
	damaged := ""
	w.react = func(*exec.Cmd, cluster.Event) {
		if damaged == "" { // the second pass meets it, if the first does not
			damaged = damage(t, w, "shards")
		}
	}
	w.hire("")
	failed := w.execute(solve + " --out policy.json")
	require.Equal(t, 1, failed.status)
	require.Positive(t, w.count("started"))
	require.Regexp(t, `shard \d+ of 12 .*`+damaged+`: it is damaged.*run the job again`, failed.stderr)
	require.NoFileExists(t, filepath.Join(w.folder, "policy.json"))

	require.Equal(t, want, w.succeed(solve))
	w.requireNothingRedone()

	damage(t, w, "results")
	before := w.count("started")
	require.Equal(t, want, w.succeed(solve))
	require.Equal(t, before+1, w.count("started"))
}

func collectAndCompare(t *testing.T, w *team, _ string) {
	const collect = "collect --system mine.yaml --set noise=0.2 --runs 150 --seed 4 --feedback --out "
	require.NoError(t, os.WriteFile(filepath.Join(w.folder, "mine.yaml"), []byte(w.alone(t, "systems quadrotor")),
		0o600))
	idle := w.execute(collect + "spread.csv --patience 1s --worker-timeout 1s")
	require.Equal(t, 1, idle.status)
	require.Regexp(t, "shard 1 of 5 .* no worker has taken it", idle.stderr)

	w.hire("")
	w.succeed(collect + "spread.csv")
	w.alone(t, collect+"single.csv")
	spread, err := os.ReadFile(filepath.Join(w.folder, "spread.csv"))
	require.NoError(t, err)
	single, err := os.ReadFile(filepath.Join(w.folder, "single.csv"))
	require.NoError(t, err)
	require.Equal(t, string(single), string(spread))

	const compare = "compare --system quadrotor --methods planner,direct,oracle --runs 40 --trials 1000 --json"
	rows := func(text string) []map[string]any {
		var result struct{ Methods []map[string]any }
		require.NoError(t, json.Unmarshal([]byte(text), &result))
		for _, row := range result.Methods {
			delete(row, "seconds")
		}
		require.Len(t, result.Methods, 3)
		return result.Methods
	}
	require.Equal(t, rows(w.alone(t, compare)), rows(w.succeed(compare+" --report compare.html")))
}

// throughTLS puts a TLS front before the server, which has none of its own.
func throughTLS(t *testing.T, w *team, _ string) {
	certified := httptest.NewTLSServer(nil)
	defer certified.Close()
	authority := filepath.Join(w.folder, "ca.pem")
	require.NoError(t, os.WriteFile(authority,
		pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certified.Certificate().Raw}), 0o600))
	front, err := tls.Listen("tcp", "127.0.0.1:0",
		&tls.Config{Certificates: certified.TLS.Certificates, NextProtos: []string{"h2"}})
	require.NoError(t, err)
	defer func() { assert.NoError(t, front.Close()) }()
	go relay(front, w.address())

	collect := "collect --system quadrotor --runs 10 --out few.arrow --address " + front.Addr().String()
	w.hire("--tls-ca-path ca.pem --address " + front.Addr().String())
	w.succeed(collect + " --tls-ca-path ca.pem")
	untrusted := w.execute(collect + " --tls")
	require.Equal(t, 1, untrusted.status)
	require.Contains(t, untrusted.stderr, "certificate")
}

func relay(front net.Listener, address string) {
	pour := func(to, from net.Conn) {
		_, _ = io.Copy(to, from) // either end may hang up
		_ = to.Close()
	}
	for {
		client, err := front.Accept()
		if err != nil {
			return
		}
		if server, err := net.Dial("tcp", address); err == nil {
			go pour(client, server)
			go pour(server, client)
		}
	}
}
