package sample

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"example.com/planner/internal/engine/simd"
	"example.com/planner/trajectory"
)

// hugeValue is the largest magnitude whose square, summed over any log, stays finite.
const hugeValue = 1e140

// A valueError is a fault in the log, whose name only the caller knows.
type valueError struct{ error }

func (valueError) InData() {}

// Check refuses runs that are misshapen, or hold values that no estimate can use.
func Check(block *trajectory.Set) error {
	n, states, controls := block.Len(), len(block.StateNames), len(block.ControlNames)
	shaped := len(block.X) == (block.Steps+1)*states*n && len(block.U) == block.Steps*controls*n
	if block.Steps < 1 || states == 0 || controls == 0 || !shaped {
		return errors.New("runs need at least one step, one state and one control: make them with trajectory.NewSet")
	}
	squares := simd.Dot(block.X, block.X) + simd.Dot(block.U, block.U) + simd.Dot(block.W, block.W)
	if block.Lengths == nil && squares < hugeValue*hugeValue {
		return nil
	}
	for t := range block.Steps + 1 {
		if err := checkStep(block, t); err != nil {
			return err
		}
	}
	return nil
}

func checkStep(block *trajectory.Set, t int) error {
	names, columns := slices.Concat(block.StateNames, block.ExogenousNames), block.States(t).Cols
	for k := range block.ExogenousNames {
		columns = append(columns, block.Exogenous(t, k))
	}
	readings := len(columns)
	if t < block.Steps {
		names, columns = append(names, block.ControlNames...), append(columns, block.Controls(t).Cols...)
	}
	for k, column := range columns {
		for run, v := range column {
			if math.Abs(v) < hugeValue {
				continue
			}
			if length := block.Length(run); t < length || t == length && k < readings {
				return valueError{fmt.Errorf("run %s has %g for %s at step %d: correct that value, or remove the run",
					block.IDs[run], v, names[k], t)}
			}
		}
	}
	return nil
}

func checked(_ context.Context, block *trajectory.Set) (*trajectory.Set, error) {
	return block, Check(block)
}
