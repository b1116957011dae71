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
	program  *vexpr.Program[float64]
	given    []node
	controls []vexpr.Output
	x, w     track
}

// track holds the outputs of some variables: before each step, and after the last.
type track struct{ steps, lastly []vexpr.Output }

func newTrack(g *vexpr.Graph, variables []node) (t track) {
	for _, v := range variables {
		t.steps, t.lastly = append(t.steps, g.Trace(v)), append(t.lastly, g.Final(v))
	}
	return t
}

// receive has a job write the track into one of a set's fields.
func (t track) receive(job *vexpr.Job[float64], field []float64) {
	stride := len(t.steps) * job.Lanes
	job.ReceiveAll(t.steps, vexpr.View[float64]{Data: field, StepStride: stride}, job.Lanes)
	job.ReceiveAll(t.lastly, vexpr.View[float64]{Data: field[job.Steps*stride:]}, job.Lanes)
}

// recorderWindow keeps the steps that a worker holds in its cache.
const recorderWindow = 16

// NewRecorder compiles the recording of some states and signals. Under a law, which must have been
// checked, the controls are recorded too; without one they are read. What neither needs is not simulated.
func (m *Model) NewRecorder(ctx context.Context, law *Law, states, signals []string) *Recorder {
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
	r.x, r.w = newTrack(g, score.Pick(x, m.Variables(), states)), newTrack(g, score.Pick(x, m.Variables(), signals))
	r.program = vexpr.CompileWindow[float64](g, recorderWindow)
	return r
}

// Record fills a set that has the recorder's states and signals, if it has any, and the model's controls.
func (r *Recorder) Record(ctx context.Context, set *trajectory.Set, runs Runs) error {
	n, job := runs.Count, r.program.NewJob(1, runs.Count, set.Steps)
	job.Seed, job.FirstLane = runs.Seed, runs.First
	u := vexpr.View[float64]{Data: set.U, StepStride: len(set.ControlNames) * n}
	job.BindAll(r.given, u, n)
	job.ReceiveAll(r.controls, u, n)
	r.x.receive(job, set.X)
	r.w.receive(job, set.W)
	if device.From(ctx) == device.GPU { // auto stays on the CPU, since fetching the runs costs more than simulating them
		return r.program.Offload(ctx, job)
	}
	runner := r.program.NewRunner()
	defer runner.Release()
	return runner.RunSerial(ctx, job)
}
