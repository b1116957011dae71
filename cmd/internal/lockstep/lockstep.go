// Package lockstep speaks the protocol of planner act: a JSON line in and a line out for each step of some runs.
package lockstep

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"

	"example.com/planner/policy"
)

// maxLine is the length of the longest line accepted, in bytes.
const maxLine = 256 << 20

type reply struct {
	Controls [][]float64 `json:"controls"`
	Outside  []bool      `json:"outside"`
}

type server struct {
	policy *policy.Mixed
	runner *policy.Runner
	random *rand.Rand
	runs   []*policy.Run
	reply  reply
	// state and exogenous are scratch.
	state, exogenous []float64
}

// Serve answers each line of in, until it ends or one is faulty. random draws each run's entry.
func Serve(m *policy.Mixed, random *rand.Rand, in io.Reader, out io.Writer) error {
	runner, err := m.NewRunner()
	if err != nil {
		return err
	}
	s := server{policy: m, runner: runner, random: random}
	lines, encoder := bufio.NewScanner(in), json.NewEncoder(out)
	lines.Buffer(nil, maxLine)
	for number := 1; lines.Scan(); number++ {
		line := bytes.TrimSpace(bytes.TrimPrefix(lines.Bytes(), []byte("\ufeff")))
		if len(line) == 0 {
			continue
		}
		if err := s.answer(line); err != nil {
			return fmt.Errorf("standard input, line %d: %w", number, err)
		}
		if err := encoder.Encode(&s.reply); err != nil {
			return err
		}
	}
	if errors.Is(lines.Err(), bufio.ErrTooLong) {
		return fmt.Errorf("standard input has a line above the limit of %d MiB; send fewer runs at once", maxLine>>20)
	}
	return lines.Err()
}

func (s *server) answer(line []byte) error {
	r, err := parse(line)
	if err != nil {
		return err
	}
	if r.Reset || s.runs == nil {
		s.begin(len(r.States))
	}
	if len(r.States) != len(s.runs) {
		return fmt.Errorf(`"states" has %d rows, but %d runs are under way; to begin new ones, add "reset": true`,
			len(r.States), len(s.runs))
	}
	for i := range s.runs {
		if err := s.step(r, i); err != nil {
			return fmt.Errorf("run %d: %w", i, err)
		}
	}
	return nil
}

func (s *server) begin(runs int) {
	s.runs = make([]*policy.Run, runs)
	for i := range s.runs {
		s.runs[i] = s.runner.Start(s.random.Float64())
	}
	s.reply = reply{Controls: make([][]float64, runs), Outside: make([]bool, runs)}
}

func (s *server) step(r *request, i int) (err error) {
	s.state = appendNumbers(s.state[:0], r.States[i])
	s.exogenous = s.exogenous[:0]
	if len(r.Exogenous) > 0 && s.policy.Closed() {
		for k, signals := range r.Exogenous[i] {
			if len(signals) != len(s.policy.Exogenous) {
				return fmt.Errorf("exogenous[%d][%d] is %v, and must be a number for each of %q",
					i, k, signals, s.policy.Exogenous)
			}
			s.exogenous = appendNumbers(s.exogenous, signals)
		}
	}
	s.reply.Controls[i], err = s.runs[i].Act(s.state, s.exogenous...)
	s.reply.Outside[i] = s.runs[i].Outside()
	return err
}
