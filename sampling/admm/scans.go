package admm

import (
	"context"
	"slices"

	"example.com/planner/internal/engine/simd"
	"example.com/planner/internal/engine/vexpr"
)

type view = vexpr.View[float32]

// scan is a program with a job for each worker.
type scan struct {
	program *vexpr.Program[float32]
	runners []*vexpr.Runner[float32]
	jobs    []*vexpr.Job[float32]
}

func newScan(g *vexpr.Graph, workers, steps int) scan {
	s := scan{program: vexpr.Compile[float32](g)}
	for range workers {
		s.runners, s.jobs = append(s.runners, s.program.NewRunner()), append(s.jobs, s.program.NewJob(1, 0, steps))
	}
	return s
}

func (s *scan) run(ctx context.Context, worker, lanes, t int) error {
	job := s.jobs[worker]
	job.Lanes, job.FirstStep = lanes, t
	return s.runners[worker].RunSerial(ctx, job)
}

// soloScan rolls out one vehicle in each lane.
type soloScan struct {
	scan
	motion
	positions []vexpr.Output
	total     vexpr.Output
}

func (f Fleet) newSoloScan(ctx context.Context, startAxes vexpr.Axes, workers, steps int) *soloScan {
	g := vexpr.NewGraph()
	s := &soloScan{motion: f.emitMotion(ctx, g, startAxes)}
	for _, p := range s.position {
		s.positions = append(s.positions, g.Trace(p))
	}
	s.total = emitSum(g, s.cost)
	s.scan = newScan(g, workers, steps)
	return s
}

// localScan scores the plans of a neighbourhood, whose first member is the vehicle that it belongs to:
// fᵢ + (ρ/2)|y - target|², where y holds each member's controls and positions.
type localScan struct {
	scan
	starts, u []node
	targets   [][]node // for each member
	total     vexpr.Output
}

func (f Fleet) newLocalScan(ctx context.Context, o Options, workers int) *localScan {
	g, s := vexpr.NewGraph(), new(localScan)
	var own motion
	var cost node
	disagreement := g.Const(0)
	for k := range 1 + o.Neighbours {
		m := f.emitMotion(ctx, g, vexpr.Fixed)
		if k == 0 {
			own, cost = m, m.cost
		} else {
			cost = g.Add(cost, f.emitCrowding(g, own.position, m.position))
		}
		y := slices.Concat(m.u, m.position)
		target := g.Inputs(len(y), vexpr.PerStep)
		disagreement = g.Add(disagreement, squaredDistance(g, y, target))
		s.starts = append(s.starts, m.start...)
		s.u = append(s.u, m.u...)
		s.targets = append(s.targets, target)
	}
	s.total = emitSum(g, g.Add(cost, g.Scale(o.Rho/2, disagreement)))
	s.scan = newScan(g, workers, o.Horizon)
	return s
}

// tracker works out where plans lead.
// A track holds, for each step, a vehicle's controls and then its position after them.
type tracker struct {
	*soloScan
	steps int
	rooms [][]float32
}

func (f Fleet) newTracker(ctx context.Context, workers, steps int) *tracker {
	return &tracker{f.newSoloScan(ctx, vexpr.PerLane, workers, steps), steps, make([][]float32, workers)}
}

// width returns the values of a track for one step.
func (k *tracker) width() int { return len(k.u) + len(k.position) }

// complete fills in the positions of some vehicles' tracks, from their controls and the fleet's state x.
func (k *tracker) complete(
	ctx context.Context, worker int, vehicles []int, tracks [][]float64, x []float64, t int,
) error {
	lanes := len(vehicles)
	states := len(k.start)
	size := k.steps * k.width()
	k.rooms[worker] = slices.Grow(k.rooms[worker][:0], (states+size)*lanes)[:(states+size)*lanes]
	starts, columns := k.rooms[worker][:states*lanes], k.rooms[worker][states*lanes:]
	for lane, vehicle := range vehicles {
		for s, value := range x[vehicle*states:][:states] {
			starts[s*lanes+lane] = float32(value)
		}
		for e, value := range tracks[lane] {
			columns[e*lanes+lane] = float32(value)
		}
	}
	job := k.jobs[worker]
	job.BindAll(k.start, view{Data: starts}, lanes)
	job.BindAll(k.u, view{Data: columns, StepStride: k.width() * lanes}, lanes)
	job.ReceiveAll(k.positions, view{Data: columns[len(k.u)*lanes:], StepStride: k.width() * lanes}, lanes)
	err := k.run(ctx, worker, lanes, t)
	for lane, track := range tracks {
		for e := range track {
			track[e] = float64(columns[e*lanes+lane])
		}
	}
	return err
}

// copyRows copies the first n values of each row, between tables of different widths.
func copyRows(dst []float64, dstWidth int, src []float64, srcWidth, rows, n int) {
	for t := range rows {
		copy(dst[t*dstWidth:][:n], src[t*srcWidth:])
	}
}

// narrowed returns src in the precision of the scans, in the room of dst.
func narrowed(dst []float32, src []float64) []float32 {
	dst = slices.Grow(dst[:0], len(src))[:len(src)]
	simd.Convert(dst, src)
	return dst
}
