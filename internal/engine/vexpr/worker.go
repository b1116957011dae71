package vexpr

import (
	"context"
	"slices"
	"unsafe"

	"example.com/planner/internal/engine/simd"
	"example.com/planner/internal/rng"
)

// worker runs a scan for one group and one tile of lanes at a time, in memory of its own.
type worker[T simd.Float] struct {
	*Program[T]
	job      *Job[T]
	borrowed []T
	memory   []T     // its aligned part
	blocks   []Block // one for each site

	group, lane, lanes int
	step               int  // the first of the phase in progress
	stale              Axes // along which the feeds in memory are out of date
}

// newJob marks every feed as stale.
const newJob = carried

func newWorker[T simd.Float](p *Program[T], index int) *worker[T] {
	memory := borrow[T](p.size + cacheLine)
	skip := -uintptr(unsafe.Pointer(&memory[0])) % 64 / unsafe.Sizeof(memory[0])
	w := &worker[T]{Program: p, borrowed: memory, memory: memory[skip:]}
	for _, c := range p.constants {
		w.memory[c.place.At] = T(c.value())
	}
	columns := func(count int) [][]float64 {
		cols := make([][]float64, count)
		for i := range cols {
			cols[i] = make([]float64, p.tile)
		}
		return cols
	}
	for _, s := range p.sites {
		w.blocks = append(w.blocks, Block{In: columns(len(s.in)), Out: columns(len(s.out)), Worker: index})
	}
	return w
}

// scan runs the tile that starts at lane, and adds its totals to sums, which has an element for each.
func (w *worker[T]) scan(ctx context.Context, group, lane int, sums []float64) error {
	if group != w.group {
		w.stale |= PerGroup
	}
	if lane != w.lane {
		w.stale |= PerLane
	}
	steps := w.job.Steps
	if steps > w.window {
		w.stale |= PerStep
	}
	w.group, w.lane, w.lanes = group, lane, min(w.tile, w.job.Lanes-lane)
	simd.PutCounter(w.memory[w.counter.At:], simd.Counter{First: uint32(w.job.FirstLane + lane)})
	err := w.runPhase(ctx, phaseStart, 0, 1, nil)
	for step := 0; step < steps && err == nil; step += w.window {
		err = w.runPhase(ctx, phaseLoop, step, min(w.window, steps-step), nil)
	}
	if err == nil {
		err = w.runPhase(ctx, phaseEnd, steps, 1, sums)
	}
	w.stale = 0
	return err
}

func (w *worker[T]) runPhase(ctx context.Context, index, step, steps int, sums []float64) error {
	p, code := &w.phases[index], &w.codes[index]
	w.step = step
	for i := range p.feeds {
		if f := &p.feeds[i]; (f.axes|newJob)&w.stale != 0 {
			w.fill(f, steps)
		}
	}
	if err := code.uniform.Run(w.memory, (steps+w.tile-1)/w.tile, w); err != nil {
		return err
	}
	if err := code.lanes.Run(w.memory, steps, w); err != nil {
		return err
	}
	for _, d := range p.drains {
		w.drain(d, steps, sums)
	}
	if index == phaseLoop && w.job.Watch != nil {
		w.show(p.drains, steps)
	}
	return ctx.Err()
}

func (w *worker[T]) fill(f *feed, steps int) {
	if f.axes&PerStep == 0 {
		steps = 1
	}
	dst := w.memory[f.place.At:]
	switch {
	case f.kind == kindInput:
		w.fillInput(f, dst, steps)
	case f.kind == kindNoise:
		w.fillNoise(f, dst, steps)
	case f.axes == PerGroup:
		dst[0] = T(w.group)
	case f.axes == PerStep:
		count(dst[:steps], w.job.FirstStep+w.step)
	default:
		count(dst[:w.tile], w.job.FirstLane+w.lane)
	}
}

func count[T simd.Float](dst []T, from int) {
	for i := range dst {
		dst[i] = T(from + i)
	}
}

func (w *worker[T]) fillInput(f *feed, dst []T, steps int) {
	if !w.job.backward || f.axes&PerStep == 0 {
		w.copyInput(f, dst, w.step, steps)
		return
	}
	for t := range steps {
		w.copyInput(f, dst[t*f.place.Stride:], w.job.Steps-1-w.step-t, 1)
	}
}

// copyInput copies an input's values over some steps, from the first on.
func (w *worker[T]) copyInput(f *feed, dst []T, first, steps int) {
	view := &w.job.inputs[f.data]
	at := view.offset(f.axes, w.group, first)
	if f.axes&PerLane == 0 {
		for t := range dst[:steps] {
			dst[t] = view.Data[at+t*view.StepStride]
		}
		return
	}
	rows := simd.Rows[T]{Data: view.Data[at+w.lane:], Count: steps, Length: w.lanes, Stride: view.StepStride}
	simd.CopyRows(dst, w.tile, rows)
	for t := 0; t < steps && w.lanes < w.tile; t++ {
		// Spare lanes repeat the last, so that they open no guard and take no slow path.
		row := dst[t*w.tile:][:w.tile]
		simd.Fill(row[w.lanes:], row[w.lanes-1])
	}
}

// groupKey and then stepKey give the key of a noise stream at one step of one group, either of which may be 0
// throughout. The lanes index its elements. Noise that does not vary by lane has one key, and the steps index them.
func groupKey(seed, stream uint64, group int) uint64 {
	return rng.Mix(rng.Mix(seed) ^ stream + uint64(group))
}

func stepKey(groupKey uint64, step int) uint64 { return rng.Mix(groupKey + uint64(step)) }

func (w *worker[T]) fillNoise(f *feed, dst []T, steps int) {
	group, first := 0, 0
	if f.axes&PerGroup != 0 {
		group = w.group
	}
	if f.axes&PerStep != 0 {
		first = w.job.FirstStep + w.step
	}
	switch key := groupKey(w.job.Seed, f.data, group); {
	case f.axes&PerLane == 0 && f.op == simd.OpNormal:
		simd.Normal(dst[:steps], stepKey(key, 0), first)
	case f.axes&PerLane == 0:
		simd.Uniform(dst[:steps], stepKey(key, 0), first)
	case (f.axes&^PerLane|newJob)&w.stale != 0: // all lanes share their keys
		for t := range steps {
			simd.PutKey(dst[t*simd.KeyLen:], stepKey(key, first+t))
		}
	}
}

func (w *worker[T]) drain(d drain, steps int, sums []float64) {
	view, kind := &w.job.outputs[d.output], w.g.outputs[d.output].kind
	src := w.memory[d.place.At:]
	switch {
	case view.Data == nil:
	case kind == outputTotal:
		sums[d.total] += float64(simd.Sum(src[:w.lanes]))
	default:
		at := view.offset(outputAxes[kind], w.group, w.step) + w.lane
		simd.CopyRows(view.Data[at:], view.StepStride, simd.Rows[T]{Data: src, Count: steps, Length: w.lanes, Stride: w.tile})
	}
}

// show hands the job's watcher the traces where they lie, which the compiler placed one after another.
func (w *worker[T]) show(traces []drain, steps int) {
	rows := simd.Rows[T]{
		Data: w.memory[traces[0].place.At:], Count: len(traces),
		Length: steps * w.tile, Stride: (w.window | 1) * w.tile,
	}
	for i := 0; i < rows.Count && w.lanes < w.tile; i++ {
		for step := range slices.Chunk(rows.Row(i), w.tile) {
			clear(step[w.lanes:])
		}
	}
	w.job.Watch(w.step, rows)
}

// Call runs a Go function for the machine.
func (w *worker[T]) Call(index, pass int) error {
	s, b := &w.sites[index], &w.blocks[index]
	b.Step = w.job.FirstStep + w.step + pass
	b.Group = w.group
	b.FirstLane = w.job.FirstLane + w.lane
	for i, place := range s.in {
		b.In[i] = b.In[i][:w.lanes]
		if src := w.memory[place.At+pass*place.Stride:]; place.Kind == simd.Scalar {
			simd.Fill(b.In[i], float64(src[0]))
		} else {
			simd.Convert(b.In[i], src)
		}
	}
	for i := range b.Out {
		b.Out[i] = b.Out[i][:w.lanes]
		clear(b.Out[i])
	}
	if err := s.fn(b); err != nil {
		return err
	}
	for i, place := range s.out {
		row := w.memory[place.At+pass*place.Stride:][:w.tile]
		simd.Convert(row[:w.lanes], b.Out[i])
		simd.Fill(row[w.lanes:], row[w.lanes-1])
	}
	return nil
}
