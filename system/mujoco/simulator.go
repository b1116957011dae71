//go:build mujoco

package mujoco

// #include "engine.h"
import "C"

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"unsafe"

	"example.com/planner/internal/par"
	"example.com/planner/trajectory"
)

// Simulator is the system.Simulator of a model. A step depends on the state and the controls alone.
// Where MuJoCo blows up, the run's states become NaN, which every caller counts as a failure.
type Simulator struct {
	model    model
	substeps int
	seconds  float64
	layout   C.row_layout
	items    []C.item // the points, the touched geoms and the inputs

	calls  atomic.Int32 // of advanceAll, under way
	mu     sync.Mutex
	idle   []*workspace
	busy   sync.WaitGroup
	closed bool
}

// chunk is the most runs of one call into C. Larger batches are shared among the cores.
const chunk = 64

// workspace is what one goroutine simulates with.
type workspace struct {
	data *C.mjData
	rows []float64
	text message
}

// Step implements system.Simulator. Noise arrives through the definition's Inputs, so the seeds go unused.
func (s *Simulator) Step(ctx context.Context, next, x, u trajectory.Batch, t int, _ []uint64) error {
	return s.advanceAll(ctx, next, x, u, s.substeps, float64(t)*s.seconds)
}

// Derive sets dst to x, with the points where the joints put them.
func (s *Simulator) Derive(dst, x trajectory.Batch) error {
	return s.advanceAll(context.Background(), dst, x, trajectory.Batch{}, 0, 0)
}

func (s *Simulator) advanceAll(ctx context.Context, next, x, u trajectory.Batch, substeps int, time float64) error {
	runs, size := len(x.Cols[0]), chunk
	calls := s.calls.Add(1)
	defer s.calls.Add(-1)
	if calls == 1 { // nothing else keeps the cores busy, so even a few runs are worth sharing
		size = min((runs+par.Workers()-1)/par.Workers(), chunk)
	}
	if runs <= size {
		return errors.Join(ctx.Err(), s.advance(next, x, u, 0, runs, substeps, time))
	}
	return par.Chunks(ctx, runs, size, func(_, lo, hi int) error { return s.advance(next, x, u, lo, hi, substeps, time) })
}

func (s *Simulator) advance(next, x, u trajectory.Batch, lo, hi, substeps int, time float64) error {
	return s.with(func(w *workspace) C.int {
		width := int(s.layout.width)
		toRows(w.rows, width, x, lo, hi)
		toRows(w.rows[len(x.Cols):], width, u, lo, hi)
		status := C.planner_advance(s.model.mjModel, w.data, s.layout, unsafe.SliceData(s.items),
			(*C.double)(&w.rows[0]), C.int(hi-lo), C.int(substeps), C.double(time), &w.text[0])
		for k, column := range next.Cols {
			for i := range hi - lo {
				column[lo+i] = w.rows[i*width+k]
			}
		}
		return status
	})
}

func toRows(rows []float64, width int, b trajectory.Batch, lo, hi int) {
	for k, column := range b.Cols {
		for i, value := range column[lo:hi] {
			rows[i*width+k] = value
		}
	}
}

// Bare follows rows of controls and inputs with nothing but mj_step, and replaces the qpos, qvel and act at the head
// of state by the last ones. It is the yardstick for the speed and the values of Step, and safe for concurrent use.
func (s *Simulator) Bare(state, drives []float64) error {
	m := s.model
	state = state[:m.nq+m.nv+m.na]
	steps := C.int(len(drives)) / (C.int(m.nu) + s.layout.inputs)
	return s.with(func(w *workspace) C.int {
		return C.planner_bare(m.mjModel, w.data, s.layout, unsafe.SliceData(s.items),
			(*C.double)(&state[0]), (*C.double)(&drives[0]), steps, C.int(s.substeps), &w.text[0])
	})
}

// with lends a workspace to a call into C, which returns 0 or leaves a message.
func (s *Simulator) with(call func(*workspace) C.int) error {
	w, err := s.take()
	if err != nil {
		return err
	}
	defer s.give(w)
	if call(w) != 0 {
		C.mj_resetData(s.model.mjModel, w.data) // the error left its stack half used
		return fmt.Errorf("MuJoCo stopped: %s; if it ran out of room, raise the numbers in the model's <size>", &w.text)
	}
	return nil
}

func (s *Simulator) take() (*workspace, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed {
		return nil, errors.New("the system is closed")
	}
	if len(s.idle) == 0 {
		w := &workspace{rows: make([]float64, chunk*s.layout.width)}
		var text message
		w.data = C.planner_make_data(s.model.mjModel, &text[0])
		if w.data == nil {
			return nil, fmt.Errorf("MuJoCo cannot make room for the model: %s; lower the numbers in its <size>", &text)
		}
		s.idle = append(s.idle, w)
	}
	w := s.idle[len(s.idle)-1]
	s.idle = s.idle[:len(s.idle)-1]
	s.busy.Add(1)
	return w, nil
}

func (s *Simulator) give(w *workspace) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.idle = append(s.idle, w)
	s.busy.Done()
}

// Close waits for the steps under way, and frees the model.
func (s *Simulator) Close() error {
	s.mu.Lock()
	again := s.closed
	s.closed = true
	s.mu.Unlock()
	if again {
		return nil
	}
	s.busy.Wait()
	for _, w := range s.idle {
		C.mj_deleteData(w.data)
	}
	s.model.free()
	return nil
}
