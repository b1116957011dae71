package main

import (
	"bufio"
	"encoding/json"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/planner/cluster"
)

// TestMain lets the test binary stand in for planner-cluster, so that each worker is a process that can be killed.
func TestMain(m *testing.M) {
	if os.Getenv("PLANNER_TEST_AS_COMMAND") != "" {
		main()
	}
	os.Exit(m.Run())
}

// site is a Temporal server on loopback, and a working folder.
type site struct {
	port           int
	folder, single string
	server         *exec.Cmd
}

func newSite(t *testing.T) *site {
	if _, err := exec.LookPath("temporal"); err != nil {
		t.Skip("needs the temporal program on PATH: install temporalio-cli from conda-forge")
	}
	free, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	s := &site{port: free.Addr().(*net.TCPAddr).Port, folder: t.TempDir()}
	require.NoError(t, free.Close())
	s.startServer(t)
	t.Cleanup(func() { kill(s.server) })
	s.single = filepath.Join(s.folder, "planner")
	out, err := exec.Command("go", "build", "-o", s.single, "../planner").CombinedOutput()
	require.NoError(t, err, string(out))
	s.awaitServer(t)
	return s
}

func (s *site) address() string { return fmt.Sprint("127.0.0.1:", s.port) }

// startServer starts one that remembers nothing of an earlier one, which is the harder case.
func (s *site) startServer(t *testing.T) {
	s.server = exec.Command("temporal", "server", "start-dev", "--headless", "--ip", "127.0.0.1", "--port",
		fmt.Sprint(s.port), "--disable-config-file", "--disable-config-env")
	require.NoError(t, s.server.Start())
}

func (s *site) awaitServer(t *testing.T) {
	o := cluster.Options{Shared: filepath.Join(s.folder, "probe")}
	o.Temporal.HostPort = s.address()
	require.Eventually(t, func() bool {
		c, err := cluster.Dial(t.Context(), o)
		if err == nil {
			c.Close()
		}
		return err == nil
	}, time.Minute, 200*time.Millisecond)
}

func kill(cmd *exec.Cmd) {
	_ = cmd.Process.Kill() // it may have ended
	_ = cmd.Wait()
}

// environment is that of every process: it has no TEMPORAL_* settings, and OpenBLAS picks the same kernels in each.
func (s *site) environment() []string {
	return []string{"PLANNER_TEST_AS_COMMAND=1", "HOME=" + s.folder, "PATH=" + os.Getenv("PATH")}
}

// alone runs a command line of planner, and returns its output.
func (s *site) alone(t *testing.T, line string) string {
	cmd := exec.Command(s.single, strings.Fields(line+" --quiet")...)
	cmd.Dir, cmd.Env = s.folder, s.environment()
	out, err := cmd.Output()
	require.NoError(t, err)
	return string(out)
}

// team is the workers of one test, with a task queue and a shared folder of their own.
type team struct {
	*site
	t    *testing.T
	name string

	mu     sync.Mutex
	events []cluster.Event
	// react is told of each event, with the worker that it came from.
	react func(worker *exec.Cmd, e cluster.Event)
}

func (s *site) newTeam(t *testing.T) *team {
	return &team{site: s, t: t, name: filepath.Base(t.Name())}
}

// command prepares a command line of planner-cluster, in which later flags override the team's.
func (w *team) command(line string) *exec.Cmd {
	self, err := os.Executable()
	require.NoError(w.t, err)
	name, flags, _ := strings.Cut(line, " ")
	cmd := exec.Command(self, strings.Fields(fmt.Sprintf("%s --quiet --address %s --shared %s --task-queue %[3]s %s",
		name, w.address(), w.name, flags))...)
	cmd.Dir, cmd.Env = w.folder, w.environment()
	return cmd
}

func (w *team) hire(flags string) {
	cmd := w.command("worker --json --slots 1 " + flags)
	out, err := cmd.StdoutPipe()
	require.NoError(w.t, err)
	var stderr strings.Builder
	cmd.Stderr = &stderr
	require.NoError(w.t, cmd.Start())
	w.t.Cleanup(func() {
		kill(cmd)
		assert.NotContains(w.t, stderr.String(), "DATA RACE") // a killed worker has no exit status to say so
	})
	go func() {
		for lines := bufio.NewScanner(out); lines.Scan(); {
			var e cluster.Event
			if json.Unmarshal(lines.Bytes(), &e) == nil {
				w.mu.Lock()
				if w.events = append(w.events, e); w.react != nil {
					w.react(cmd, e)
				}
				w.mu.Unlock()
			}
		}
	}()
}

type outcome struct {
	stdout, stderr string
	status         int
}

func (w *team) execute(line string) outcome {
	var stdout, stderr strings.Builder
	cmd := w.command(line)
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if err := cmd.Run(); err != nil {
		require.ErrorAs(w.t, err, new(*exec.ExitError))
	}
	assert.NotContains(w.t, stderr.String(), "DATA RACE")
	return outcome{stdout.String(), stderr.String(), cmd.ProcessState.ExitCode()}
}

func (w *team) succeed(line string) string {
	out := w.execute(line)
	require.Zero(w.t, out.status, out.stderr)
	return out.stdout
}

// count returns the number of events of a state so far.
func (w *team) count(state string) (n int) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, e := range w.events {
		if e.State == state {
			n++
		}
	}
	return n
}

func (w *team) requireNothingRedone() {
	w.mu.Lock()
	defer w.mu.Unlock()
	finished := map[string]bool{}
	for _, e := range w.events {
		require.False(w.t, e.State == "started" && finished[e.Shard], "%s was redone", e.Shard)
		finished[e.Shard] = finished[e.Shard] || e.State == "finished"
	}
	require.NotEmpty(w.t, finished)
}
