package system

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"example.com/planner/internal/yamlfile"
	"example.com/planner/trajectory"
)

// Process is a simulator in another program, which answers each line of JSON on its
// standard input with one line on its standard output:
//
//	{"t": 3, "seeds": [17, 4], "values": {"x": [0.1, 0.2], "u": [1, -1]}}
//	{"next": {"x": [0.2, 0.1]}}
type Process struct {
	// Command is the program and its arguments. No shell reads it.
	Command []string `yaml:"command" required:"true"`
	// Timeout is the most seconds to wait for one answer. The default is 30.
	Timeout float64 `yaml:"timeout"`
	// Dir is where it runs: for a YAML file, that file's folder.
	Dir string `yaml:"-"`
}

const defaultTimeout, maxTimeout = 30, 1_000_000 // seconds

func (p *Process) check() error {
	if len(p.Command) == 0 {
		return yamlfile.Path{"process", "command"}.Errorf("give the program and its arguments, as in [python3, simulator.py]")
	}
	if !(p.Timeout >= 0 && p.Timeout <= maxTimeout) {
		return yamlfile.Path{"process", "timeout"}.Errorf("must be from 0 to %d seconds, not %v", maxTimeout, p.Timeout)
	}
	return nil
}

// process is the Simulator of a Process. It starts the program when first needed.
type process struct {
	Process
	states, drive []string

	mu       sync.Mutex
	cmd      *exec.Cmd
	in, out  *os.File
	replies  *bufio.Scanner
	stderr   tail
	request  []byte
	lastSize int
	brokenBy error
}

func newProcess(p Process, states, drive []string) *process {
	p.Timeout = cmp.Or(p.Timeout, defaultTimeout)
	return &process{Process: p, states: states, drive: drive}
}

func (p *process) Step(ctx context.Context, next, x, u trajectory.Batch, t int, seeds []uint64) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.brokenBy != nil {
		return p.brokenBy
	}
	// Answers carry no number. So that one to an earlier request cannot pass for this one's,
	// two requests in a row never have the same number of runs: the last run is sent twice if need be.
	sizes := batchSizes{sent: len(seeds), before: p.lastSize}
	if sizes.sent == sizes.before {
		sizes.sent++
	}
	p.lastSize = sizes.sent
	names, columns := slices.Concat(p.states, p.drive), slices.Concat(x.Cols, u.Cols)
	p.request = appendRequest(p.request[:0], t, sizes.sent, seeds, names, columns)
	reply, err := p.exchange(ctx)
	if err == nil {
		err = readReply(reply, sizes, p.states, next)
	}
	if err == nil {
		return nil
	}
	status := p.stop()
	if ctx.Err() != nil {
		return ctx.Err() // the next call starts the program afresh
	}
	if errors.Is(err, errEnded) {
		err = fmt.Errorf("%w (%s)", err, status)
	}
	command := strings.Join(p.Command, " ")
	p.brokenBy = fmt.Errorf("the simulator %q failed at step %d: %w%s", command, t, err, p.stderr.quote())
	return p.brokenBy
}

var errEnded = errors.New("it ended without answering")

// exchange sends the request and returns the line that answers it.
func (p *process) exchange(ctx context.Context) ([]byte, error) {
	if p.cmd == nil {
		if err := p.start(); err != nil {
			return nil, fmt.Errorf("it cannot be started; check process.command: %w", err)
		}
	}
	in, out := p.in, p.out
	expire := func(at time.Time) { _, _ = in.SetDeadline(at), out.SetDeadline(at) } // pipes always have deadlines
	expire(time.Now().Add(time.Duration(p.Timeout * float64(time.Second))))
	defer context.AfterFunc(ctx, func() { expire(time.Now()) })()
	_, err := in.Write(p.request)
	answered := err == nil && p.replies.Scan()
	err = cmp.Or(err, p.replies.Err())
	switch {
	case answered && err == nil:
		return p.replies.Bytes(), nil
	case errors.Is(err, os.ErrDeadlineExceeded):
		return nil, fmt.Errorf("no answer within %v s; flush after each line, or raise process.timeout", p.Timeout)
	case errors.Is(err, bufio.ErrTooLong):
		return nil, fmt.Errorf("its answer is longer than %d MiB; end each answer with a newline", maxReply>>20)
	}
	return nil, errEnded
}

const maxReply = 256 << 20

func (p *process) start() error {
	cmd := exec.Command(p.Command[0], p.Command[1:]...)
	cmd.Dir = p.Dir
	cmd.Stderr = &p.stderr
	cmd.WaitDelay = grace
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true} // so that stop reaches whatever it starts
	childIn, in, inErr := os.Pipe()
	out, childOut, outErr := os.Pipe()
	cmd.Stdin, cmd.Stdout = childIn, childOut
	err := cmp.Or(inErr, outErr)
	if err == nil {
		err = cmd.Start()
	}
	closeAll(childIn, childOut)
	if err != nil {
		closeAll(in, out)
		return err
	}
	p.cmd = cmd
	p.in, p.out = in, out
	p.replies = bufio.NewScanner(out)
	p.replies.Buffer(nil, maxReply)
	return nil
}

// grace is how long a program has to end by itself once its input is closed.
const grace = time.Second

// stop ends the program and its children, and says how it ended.
func (p *process) stop() string {
	cmd := p.cmd
	if cmd == nil {
		return ""
	}
	p.cmd = nil
	closeAll(p.in)
	defer closeAll(p.out)
	killGroup := func() { _ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) } // it may be empty
	defer killGroup()
	defer time.AfterFunc(grace, killGroup).Stop()
	_ = cmd.Wait() // ProcessState tells the same
	return cmd.ProcessState.String()
}

func (p *process) Close() error {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.stop()
	return nil
}

func closeAll(pipes ...*os.File) {
	for _, pipe := range pipes {
		_ = pipe.Close() // nothing is buffered
	}
}

// tail keeps the end of what a program writes.
type tail struct{ text []byte }

func (t *tail) Write(data []byte) (int, error) {
	const kept = 1000
	t.text = append(t.text, data...)
	t.text = t.text[max(len(t.text)-kept, 0):]
	return len(data), nil
}

func (t *tail) quote() string {
	if text := strings.TrimSpace(string(t.text)); text != "" {
		return "; its standard error ends:\n  " + strings.ReplaceAll(text, "\n", "\n  ")
	}
	return ""
}
