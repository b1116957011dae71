package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/planner/cluster"
)

// These mostly wait, so they run side by side.
func TestWorkersInTrouble(t *testing.T) {
	s := newSite(t)
	for name, run := range map[string]func(*testing.T, *team){
		"paused": pausedWorker, "queued": queuedJob, "misconfigured": misconfiguredWorker, "deadly": deadlyShard,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			run(t, s.newTeam(t))
		})
	}
}

// oneShard returns a job of one shard, whose simulator runs a shell command before its first answer.
func (w *team) oneShard(first string) string {
	definition := `
states: [x]
controls: [u]
process:
  command:
    - sh
    - -c
    - |
      ` + first + `
      while read line; do echo '{"next": {"x": [0]}}'; done
task: {horizon: 1}`
	require.NoError(w.t, os.WriteFile(filepath.Join(w.folder, w.name+".yaml"), []byte(definition), 0o600))
	return "collect --runs 1 --feedback --system " + w.name + ".yaml --out " + w.name + ".csv"
}

// The pause lasts half of the timeout, and begins just before a beat that is throttled to 0.8 of it would leave.
func pausedWorker(t *testing.T, w *team) {
	var once sync.Once
	w.react = func(worker *exec.Cmd, _ cluster.Event) {
		once.Do(func() {
			time.AfterFunc(4500*time.Millisecond, func() { assert.NoError(t, worker.Process.Signal(syscall.SIGSTOP)) })
			time.AfterFunc(7500*time.Millisecond, func() { assert.NoError(t, worker.Process.Signal(syscall.SIGCONT)) })
		})
	}
	w.hire("")
	w.succeed(w.oneShard("sleep 9") + " --worker-timeout 6s")
	require.Equal(t, 1, w.count("started"))
}

func queuedJob(t *testing.T, w *team) {
	w.hire("")
	slow := w.command(w.oneShard("sleep 5"))
	require.NoError(t, slow.Start())
	require.Eventually(t, func() bool { return w.count("started") > 0 }, time.Minute, 10*time.Millisecond)
	w.succeed("collect --system quadrotor --runs 10 --out queued.arrow --patience 1s")
	require.NoError(t, slow.Wait())
}

func misconfiguredWorker(t *testing.T, w *team) {
	const collect = "collect --system quadrotor --runs 10 --out refused.arrow"
	w.hire("--shared elsewhere")
	alone := w.execute(collect + " --worker-timeout 2s")
	require.Equal(t, 1, alone.status)
	require.Regexp(t, "no worker can do it.*give every worker the folder that the job uses", alone.stderr)

	// The only sound worker is busy until the other has refused the shard more often than a shard may be lost.
	w.hire("")
	slow := w.command(w.oneShard("touch busy; until [ -e free ]; do sleep 0.1; done"))
	require.NoError(t, slow.Start())
	require.Eventually(t, func() bool {
		_, err := os.Stat(filepath.Join(w.folder, "busy"))
		return err == nil
	}, time.Minute, 10*time.Millisecond)
	before, waiting := w.count("failed"), w.command(collect+" --worker-timeout 2s")
	require.NoError(t, waiting.Start())
	assert.Eventually(t, func() bool { return w.count("failed") > before+8 }, 25*time.Second, 10*time.Millisecond)
	require.NoError(t, os.WriteFile(filepath.Join(w.folder, "free"), nil, 0o600))
	require.NoError(t, slow.Wait())
	require.NoError(t, waiting.Wait())
}

// The simulator kills the worker that started it, and another takes that one's place.
func deadlyShard(t *testing.T, w *team) {
	w.react = func(_ *exec.Cmd, e cluster.Event) {
		if e.State == "started" {
			w.hire("")
		}
	}
	w.hire("")
	failed := w.execute(w.oneShard("kill -KILL $PPID") + " --worker-timeout 1s")
	require.Equal(t, 1, failed.status)
	require.Contains(t, failed.stderr, "lost in each of 8 attempts")
}
