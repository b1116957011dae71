package dynamics

import (
	"context"

	"example.com/planner/device"
	"example.com/planner/internal/engine/vexpr"
	"example.com/planner/internal/score"
	"example.com/planner/trajectory"
)

// Recorder simulates whole runs in one scan, with the noise that a Stepper would draw. It is safe for concurrent use.
type Recorder struct {
	program             *vexpr.Program[float64]
	given               []node
	controls, x, lastly []vexpr.Output
}

// recorderWindow keeps the steps that a worker holds in its cache.
const recorderWindow = 16

// NewRecorder compiles the recording of some states. Under a law, which must have been
// checked, the controls are recorded too; without one they are read. What neither needs is not simulated.
func (m *Model) NewRecorder(ctx context.Context, law *Law, states []string) *Recorder {
	g, r := vexpr.NewGraph(), new(Recorder)
	run := m.Begin(ctx, g, vexpr.PerLane)
	x, _ := g.Loop(run.Start, func(x []node) []node {
		if law == nil {
			r.given = g.Inputs(len(m.Controls), vexpr.PerStep|vexpr.PerLane)
			return run.Step(x, r.given, g.Step())
		}
		u, _ := law.emit(g, m, x)
		for _, control := range u {
			r.controls = append(r.controls, g.Trace(control))
		}
		return run.Step(x, u, g.Step())
	})
	for _, state := range score.Pick(x, m.States, states) {
		r.x, r.lastly = append(r.x, g.Trace(state)), append(r.lastly, g.Final(state))
	}
	r.program = vexpr.CompileWindow[float64](g, recorderWindow)
	return r
}

// Record fills a set that has the recorder's states, if it has any, and the model's controls.
func (r *Recorder) Record(ctx context.Context, set *trajectory.Set, runs Runs) error {
	n, job := runs.Count, r.program.NewJob(1, runs.Count, set.Steps)
	job.Seed, job.FirstLane = runs.Seed, runs.First
	u := vexpr.View[float64]{Data: set.U, StepStride: len(set.ControlNames) * n}
	job.BindAll(r.given, u, n)
	job.ReceiveAll(r.controls, u, n)
	job.ReceiveAll(r.x, vexpr.View[float64]{Data: set.X, StepStride: len(r.x) * n}, n)
	job.ReceiveAll(r.lastly, vexpr.View[float64]{Data: set.X[set.Steps*len(r.x)*n:]}, n)
	if device.From(ctx) == device.GPU { // auto stays on the CPU, since fetching the runs costs more than simulating them
		return r.program.Offload(ctx, job)
	}
	runner := r.program.NewRunner()
	defer runner.Release()
	return runner.RunSerial(ctx, job)
}
