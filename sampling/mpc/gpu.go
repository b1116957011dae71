package mpc

import (
	"context"

	"example.com/planner/device"
	"example.com/planner/internal/engine/vexpr"
	"example.com/planner/sampling"
)

// resides reports whether the samples can stay on a GPU. Otherwise they must be drawn on the CPU and sent there.
func (s *Setup) resides() bool { return s.Method.CanReside() && s.space.Stride == 1 }

// chooseDevice settles where all the trials' rollouts run.
// Sending samples costs more than most rollouts, so auto avoids it.
func (p *rolloutProgram[T]) chooseDevice(ctx context.Context) {
	s := p.setup
	if s.resides() {
		iterations := s.Trials * (s.Warmup + (s.Steps-1)*s.Method.Iterations)
		ctx = p.Choose(ctx, p.NewJob(s.Method.Rollouts, s.Method.Samples, s.Horizon), iterations)
	}
	s.onGPU = device.From(ctx) == device.GPU
}

// run sends whole populations to the GPU, if it was chosen. The few plans of a check are faster on the CPU.
func (r *rollouts[T]) run(ctx context.Context, w *rolloutWorker[T], b sampling.Batch[T]) error {
	if r.setup.onGPU && b.First == 0 && b.Len == r.setup.Method.Samples {
		return r.Offload(device.With(ctx, device.GPU), w.job)
	}
	if r.shared {
		return w.runner.Run(ctx, w.job)
	}
	return w.runner.RunSerial(ctx, w.job)
}

// residentScores adds the penalty on the GPU, in the rollouts' precision.
func (r *rollouts[T]) residentScores(ctx context.Context, kept, scores []T, b sampling.Batch[T]) error {
	w := r.prepare(b)
	w.job.Receive(r.cost, vexpr.View[T]{})
	w.job.Receive(r.violation, vexpr.View[T]{})
	for i, data := range [][]T{kept, scores} {
		w.job.Receive(r.scores[i], vexpr.View[T]{Data: data})
		defer w.job.Receive(r.scores[i], vexpr.View[T]{})
	}
	return r.Offload(ctx, w.job)
}
