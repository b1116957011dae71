package main

import (
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"time"
)

//go:embed speed_baselines.py
var baselineScript string

// baselines is a Python process that does the jobs of speed_baselines.py.
type baselines struct {
	process  *exec.Cmd
	requests io.WriteCloser
	answers  *json.Decoder
}

func startBaselines(ctx context.Context, python, peers, plants string) (*baselines, error) {
	process := exec.CommandContext(ctx, python, "-B", "-c", baselineScript, peers, plants)
	process.Stderr = os.Stderr
	requests, inErr := process.StdinPipe()
	answers, outErr := process.StdoutPipe()
	if err := errors.Join(inErr, outErr, process.Start()); err != nil {
		return nil, fmt.Errorf("%w; check --python", err)
	}
	b := &baselines{process, requests, json.NewDecoder(answers)}
	if _, err := b.time("nothing"); err != nil { // waits for the imports, which would slow the first job
		return nil, errors.Join(err, b.close())
	}
	return b, nil
}

// time calls a function of the script, and times the work that it returns.
func (b *baselines) time(request ...string) (usage, error) {
	var seconds float64
	err := json.NewEncoder(b.requests).Encode(request)
	if err == nil {
		err = b.answers.Decode(&seconds)
	}
	if err != nil {
		return usage{}, fmt.Errorf("the baselines gave no answer: %w; check --python and --peers", err)
	}
	return secondsSpent(seconds), nil
}

func (b *baselines) close() error { return errors.Join(b.requests.Close(), b.process.Wait()) }

func secondsSpent(seconds float64) usage {
	return usage{wall: time.Duration(seconds * float64(time.Second))}
}

// inPython is the baseline that a line names: a function of the script, and its arguments.
func (s *speedStudy) inPython(name, line string) baseline {
	return baseline{name, func(ctx context.Context) (usage, error) {
		words, err := s.expand(ctx, line)
		if err != nil {
			return usage{}, err
		}
		return s.baselines.time(words...)
	}}
}
