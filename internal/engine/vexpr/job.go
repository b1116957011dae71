package vexpr

import (
	"fmt"

	"example.com/planner/internal/engine/simd"
)

// View places a value in a slice: element group·GroupStride + step·StepStride + lane.
// Axes that the value lacks count as 0, and steps and lanes count from 0 within the job.
type View[T simd.Float] struct {
	Data                    []T
	GroupStride, StepStride int
}

// Job is the size and the data of one run of a program. All of it may be changed between runs.
type Job[T simd.Float] struct {
	Groups, Lanes, Steps int
	// Seed keys the noise.
	Seed uint64
	// FirstLane and FirstStep shift the numbers of lanes and steps, and the noise with them,
	// so that a scan cut into several jobs gives the same values. They do not shift the views.
	FirstLane, FirstStep int
	// Watch, if set, sees the traces of one tile of lanes over a few steps from the given one, without a copy.
	// Each trace is a row, laid out [step][lane], with 0 in spare lanes. The graph must have traces and no other outputs.
	Watch func(step int, traces simd.Rows[T])

	// backward reads the inputs from the last step to the first.
	backward        bool
	layout          *layout
	inputs, outputs []View[T]
}

// NewJob returns a job with nothing bound yet.
func (p *Program[T]) NewJob(groups, lanes, steps int) *Job[T] {
	return &Job[T]{
		Groups: groups, Lanes: lanes, Steps: steps, layout: p.layout,
		inputs: make([]View[T], p.g.inputs), outputs: make([]View[T], len(p.g.outputs)),
	}
}

// Bind supplies an input. The data is not copied. Inputs that no output uses may stay unbound.
func (j *Job[T]) Bind(input Node, view View[T]) {
	v := j.layout.g.at(input)
	if v.kind != kindInput {
		panic("vexpr: Bind of a node that is no input")
	}
	j.inputs[v.data] = view
}

// BindAll binds input k to view, shifted by k·stride elements. For the states of a trajectory.Set
// with n runs, that is BindAll(x, View{Data: set.X, StepStride: len(x)·n}, n).
func (j *Job[T]) BindAll(inputs []Node, view View[T], stride int) {
	for k, input := range inputs {
		j.Bind(input, view.shifted(k*stride))
	}
}

// Receive says where an output goes. A Total has no lanes or steps, so it needs a GroupStride, usually 1.
// An output without a view is dropped. A Final may overwrite the input from which its own lane started.
func (j *Job[T]) Receive(out Output, view View[T]) { j.outputs[out.id-1] = view }

// ReceiveAll is to Receive what BindAll is to Bind.
func (j *Job[T]) ReceiveAll(outs []Output, view View[T], stride int) {
	for k, out := range outs {
		j.Receive(out, view.shifted(k*stride))
	}
}

func (v View[T]) shifted(by int) View[T] {
	v.Data = v.Data[min(by, len(v.Data)):]
	return v
}

// offset returns the index of lane 0.
func (v *View[T]) offset(axes Axes, group, step int) (at int) {
	if axes&PerGroup != 0 {
		at += group * v.GroupStride
	}
	if axes&PerStep != 0 {
		at += step * v.StepStride
	}
	return at
}

// span returns how many elements of a view a job touches, up to the given step.
func (j *Job[T]) span(v *View[T], axes Axes, lastStep int) int {
	if j.Groups == 0 || axes&PerStep != 0 && lastStep < 0 {
		return 0
	}
	if axes&PerLane == 0 {
		return v.offset(axes, j.Groups-1, lastStep) + 1
	}
	return (v.offset(axes, j.Groups-1, lastStep) + j.Lanes) * min(j.Lanes, 1)
}

// lastStep returns the last step that a phase reads.
func (j *Job[T]) lastStep(phase int) int { return [phaseCount]int{0, j.Steps - 1, j.Steps}[phase] }

var outputAxes = [...]Axes{outputFinal: PerGroup | PerLane, outputTotal: PerGroup, outputTrace: everyway}

func (j *Job[T]) check(l *layout) error {
	if j.layout != l {
		return fmt.Errorf("vexpr: the job belongs to another program")
	}
	if min(j.Groups, j.Lanes, j.Steps) < 0 {
		return fmt.Errorf("vexpr: a job of %d groups, %d lanes and %d steps", j.Groups, j.Lanes, j.Steps)
	}
	for i := range l.phases {
		for _, f := range l.phases[i].feeds {
			if f.kind != kindInput {
				continue
			}
			v := &j.inputs[f.data]
			if need := j.span(v, f.axes, j.lastStep(i)); len(v.Data) < need || min(v.GroupStride, v.StepStride) < 0 {
				return fmt.Errorf("vexpr: input %d has %d elements and needs %d, with no negative stride",
					f.data, len(v.Data), need)
			}
		}
	}
	for i, out := range l.g.outputs {
		v := &j.outputs[i]
		if v.Data == nil {
			continue
		}
		if need := j.span(v, outputAxes[out.kind], j.Steps-1); len(v.Data) < need {
			return fmt.Errorf("vexpr: output %d has %d elements and needs %d", i, len(v.Data), need)
		}
		if j.Groups > 1 && v.GroupStride <= 0 || out.kind == outputTrace && j.Steps > 1 && v.StepStride <= 0 {
			return fmt.Errorf("vexpr: output %d lacks a stride", i)
		}
	}
	return nil
}
