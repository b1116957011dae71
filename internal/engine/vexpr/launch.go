package vexpr

import (
	"context"
	"unsafe"

	"example.com/planner/internal/engine/cuda"
	"example.com/planner/internal/engine/ptx"
	"example.com/planner/internal/engine/simd"
	"example.com/planner/internal/rng"
)

func sizeOf[T simd.Float]() int { return int(unsafe.Sizeof(T(0))) }

func addressOf[E any](s []E) cuda.Address { return cuda.Address(unsafe.Pointer(unsafe.SliceData(s))) }

func bytesOf[T simd.Float](s []T) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(s))), len(s)*sizeOf[T]())
}

func floatsOf[T simd.Float](b []byte) []T {
	return unsafe.Slice((*T)(unsafe.Pointer(unsafe.SliceData(b))), len(b)/sizeOf[T]())
}

// staging is the memory through which jobs reach the GPU. It is guarded by the GPU's Use.
var staging struct {
	// pinned serves small transfers. Its first queued bytes may still be in use by the GPU.
	pinned []byte
	queued int
	card   cuda.Address
	size   int
}

const pinnedBytes = 2 << 20

// box is the extent of a view. On the GPU it is packed as [step][group][lane].
type box struct{ steps, groups, lanes int }

func (b box) size() int { return b.steps * b.groups * b.lanes }

func (j *Job[T]) box(p port) box {
	b := box{1, 1, 1}
	if p.axes&PerStep != 0 {
		b.steps = max(j.lastStep(p.lastPhase)+1, 0)
	}
	if p.axes&PerGroup != 0 {
		b.groups = j.Groups
	}
	if p.axes&PerLane != 0 {
		b.lanes = j.Lanes
	}
	return b
}

// transfer is a view that travels, and its offset in bytes among those that go the same way.
type transfer[T simd.Float] struct {
	port
	box
	view   *View[T]
	offset int
}

// pack copies the view into the staged bytes.
func (t *transfer[T]) pack(staged []byte) {
	flat := floatsOf[T](staged[t.offset:])
	for step := range t.steps {
		rows, at := flat[step*t.groups*t.lanes:], t.view.offset(t.axes, 0, step)
		for group := range t.groups {
			if from := t.view.Data[at+group*t.view.GroupStride:]; t.lanes == 1 {
				rows[group] = from[0]
			} else {
				copy(rows[group*t.lanes:], from[:t.lanes])
			}
		}
	}
}

// unpack is the reverse of pack.
func (t *transfer[T]) unpack(staged []byte) {
	flat := floatsOf[T](staged[t.offset:])
	for step := range t.steps {
		for group := range t.groups {
			flat = flat[copy(t.view.Data[t.view.offset(t.axes, group, step):], flat[:t.lanes]):]
		}
	}
}

// launch is one job on the GPU.
type launch[T simd.Float] struct {
	gpu     *cuda.GPU
	program *Program[T]
	kernel  *kernel
	job     *Job[T]
	mirror  *Mirror[T]
	words   []uint64
}

func (l *launch[T]) run(ctx context.Context) {
	job, k := l.job, l.kernel
	if job.Groups*job.Lanes == 0 {
		job.writeTotals(nil, 0)
		return
	}
	l.mirror, _ = ctx.Value(mirrorKey{}).(*Mirror[T])
	spanLanes, warps := l.divide()
	l.words = make([]uint64, k.words)
	for i, v := range [...]int{wordGroups: job.Groups, wordLanes: job.Lanes, wordSteps: job.Steps,
		wordFirstLane: job.FirstLane, wordFirstStep: job.FirstStep, wordSpanLanes: spanLanes} {
		l.words[i] = uint64(v)
	}
	l.words[wordSeed] = rng.Mix(job.Seed)
	sumBytes := 8 * warps * len(l.program.totals)
	inputs, inBytes := l.plan(k.inputs, job.inputs, 0)
	outputs, outBytes := l.plan(k.outputs, job.outputs, sumBytes)
	in, out, pinned := l.stage(inBytes, outBytes)
	if l.gpu.Failed() {
		return
	}
	// The kernel writes a small result straight to the host, which saves a copy's latency.
	outAt := staging.card + cuda.Address(inBytes)
	if pinned {
		outAt = addressOf(out)
	}
	l.words[wordSums] = uint64(outAt)
	for _, t := range inputs {
		t.pack(in)
		l.words[t.word] += uint64(staging.card)
	}
	for _, t := range outputs {
		l.words[t.word] += uint64(outAt)
	}
	l.gpu.Upload(staging.card, in)
	if l.start(ctx, spanLanes, warps); outBytes == 0 {
		return
	}
	if l.wait(); !pinned {
		l.gpu.Download(out, outAt)
	}
	if l.gpu.Failed() || ctx.Err() != nil {
		return
	}
	for _, t := range outputs {
		t.unpack(out)
	}
	job.writeTotals(floatsOf[float64](out[:sumBytes]), warps/job.Groups)
}

// divide gives each warp a span of lanes:
// short enough to fill a large card, and long enough to keep the partial sums few.
func (l *launch[T]) divide() (spanLanes, warps int) {
	const enoughWarps, leastSummedWork = 1 << 16, 512
	tiles := ceilDiv(l.job.Groups*ceilDiv(l.job.Lanes, warpSize), enoughWarps)
	if len(l.program.totals) > 0 {
		tiles = max(tiles, leastSummedWork/l.program.tileCost(l.job.Steps))
	}
	spanLanes = min(tiles, ceilDiv(l.job.Lanes, warpSize)) * warpSize
	return spanLanes, l.job.Groups * ceilDiv(l.job.Lanes, spanLanes)
}

// plan describes the ports in the parameter, and lists those that must travel. Their addresses are still offsets.
func (l *launch[T]) plan(ports []port, views []View[T], offset int) (transfers []transfer[T], end int) {
	size := sizeOf[T]()
	for _, p := range ports {
		view := &views[p.index]
		words := l.words[p.word:]
		b := l.job.box(p)
		switch address := l.mirror.locate(view.Data); {
		case len(view.Data) == 0:
		case p.axes == Fixed:
			*(*T)(unsafe.Pointer(&words[0])) = view.Data[0]
		case address != 0:
			words[0] = uint64(address)
			words[1] = uint64(view.GroupStride * size)
			words[2] = uint64(view.StepStride * size)
		default:
			offset = aligned(offset)
			words[0] = uint64(offset)
			words[1] = uint64(b.lanes * size)
			words[2] = uint64(b.groups * b.lanes * size)
			transfers = append(transfers, transfer[T]{p, b, view, offset})
			offset += b.size() * size
		}
	}
	return transfers, aligned(offset)
}

func aligned(bytes int) int { return ceilDiv(bytes, 128) * 128 }

// stage returns host memory for a job's inputs and outputs, and makes room for both on the card.
func (l *launch[T]) stage(inBytes, outBytes int) (in, out []byte, pinned bool) {
	bytes := inBytes + outBytes
	if bytes > staging.size {
		l.wait()
		l.gpu.Free(staging.card)
		staging.size = max(bytes, pinnedBytes)
		staging.card = l.gpu.Alloc(staging.size)
		if staging.card == 0 {
			staging.size = 0
		}
	}
	if staging.pinned == nil {
		staging.pinned = l.gpu.Pin(pinnedBytes)
	}
	if bytes > len(staging.pinned) {
		host := bytesOf(make([]float64, bytes/8))
		return host[:inBytes], host[inBytes:], false
	}
	if staging.queued+bytes > len(staging.pinned) {
		l.wait()
	}
	host := staging.pinned[staging.queued:][:bytes]
	staging.queued += bytes
	return host[:inBytes], host[inBytes:], true
}

func (l *launch[T]) wait() {
	l.gpu.Wait()
	staging.queued = 0
}

func (k *kernel) compile(gpu *cuda.GPU) cuda.Kernel {
	if k.compiled == 0 {
		k.compiled = gpu.Compile(k.source, ptx.Entry)
	}
	return k.compiled
}

// start queues the kernel. A long job goes in parts of about a tenth of a second, between which it can be cancelled.
func (l *launch[T]) start(ctx context.Context, spanLanes, warps int) {
	const instructionsPerPart, leastBlocks = 1 << 34, 1 << 12
	blocks, stepBlocks := ceilDiv(warps, warpsPerBlock), 1
	if l.program.onlyTraces() {
		stepBlocks = max(min(leastBlocks/blocks, l.job.Steps/4), 1)
	}
	part := max(instructionsPerPart/(warpsPerBlock*spanLanes/warpSize*l.program.tileCost(l.job.Steps)), leastBlocks)
	for first := 0; first < blocks && ctx.Err() == nil; first += part {
		if first > 0 {
			l.gpu.Wait()
		}
		l.words[wordFirstWarp] = uint64(first * warpsPerBlock)
		l.gpu.Launch(l.kernel.compile(l.gpu), min(part, blocks-first), stepBlocks, warpSize*warpsPerBlock, l.words)
	}
}

// onlyTraces reports whether the steps of a scan are independent, and all that it outputs.
func (l *layout) onlyTraces() bool {
	return len(l.g.carries) == 0 && len(l.phases[phaseEnd].drains) == 0
}
