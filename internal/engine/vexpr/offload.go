package vexpr

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"strings"

	"example.com/planner/device"
	"example.com/planner/internal/engine/cuda"
	"example.com/planner/internal/engine/ptx"
	"example.com/planner/internal/engine/simd"
)

// What auto assumes, in seconds.
// The figures are fixed, so that the choice depends on neither timing nor the number of threads.
const (
	driverStart    = 0.7
	cpuInstruction = 2e-9   // on instructionBytes
	transferByte   = 0.5e-9 // packed and copied
	compileLine    = 100e-6 // of PTX
	roundTrip      = 100e-6
	leastCores     = 8

	instructionBytes = 256
)

// Choose settles auto for a series of jobs like this one, and returns a context that names the CPU or the GPU.
// It takes the GPU if there is one and the series would run longer on the CPU than the driver takes to start.
func (p *Program[T]) Choose(ctx context.Context, job *Job[T], times int) context.Context {
	if device.From(ctx) != device.Auto {
		return ctx
	}
	if p.repaysGPU(job, float64(times)) {
		// A card that is too old for the kernel counts as none.
		if gpu, err := cuda.Open(); err == nil && gpu.Use(func() { p.kernel().compile(gpu) }) == nil {
			return device.With(ctx, device.GPU)
		}
	}
	return device.With(ctx, device.CPU)
}

func (p *Program[T]) repaysGPU(job *Job[T], times float64) bool {
	instructions := float64(p.work(job)) * float64(p.tile*sizeOf[T]()/instructionBytes)
	cpu := instructions * cpuInstruction / float64(max(runtime.NumCPU(), leastCores))
	if times*cpu < driverStart || p.fitsGPU() != nil {
		return false
	}
	saved := cpu - transferByte*float64(p.traffic(job)) - roundTrip
	return times*saved > driverStart+compileLine*float64(strings.Count(p.kernel().source, "\n"))
}

// traffic returns how many bytes a job's bound views would move.
func (p *Program[T]) traffic(job *Job[T]) (bytes int) {
	for _, in := range p.kernel().inputs {
		bytes += min(job.box(in).size(), len(job.inputs[in.index].Data)) * sizeOf[T]()
	}
	for _, out := range p.kernel().outputs {
		bytes += min(job.box(out).size(), len(job.outputs[out.index].Data)) * sizeOf[T]()
	}
	return bytes
}

// ErrNeedsCPU refuses the GPU to code that is not written as expressions.
var ErrNeedsCPU = errors.New(
	"a Go function or an external simulator cannot run on a GPU; write it as expressions, or use --device cpu")

func (p *Program[T]) fitsGPU() error {
	if len(p.sites) > 0 {
		return ErrNeedsCPU
	}
	if words := p.kernel().words; words > ptx.MaxWords {
		return fmt.Errorf("the computation has too many inputs for a GPU (%d words of at most %d); use --device cpu",
			words, ptx.MaxWords)
	}
	return nil
}

// Offload is like Run, on the device that the context chooses. The GPU's values
// are the CPU's to rounding; see docs/gpu.md for the tolerances.
func (p *Program[T]) Offload(ctx context.Context, job *Job[T]) error {
	if device.From(p.Choose(ctx, job, 1)) == device.CPU {
		return p.Run(ctx, job)
	}
	if err := errors.Join(job.check(p.layout), p.fitsGPU(), ctx.Err()); err != nil {
		return err
	}
	gpu, err := cuda.Open()
	if err != nil {
		return err
	}
	l := &launch[T]{gpu: gpu, program: p, kernel: p.kernel(), job: job}
	return errors.Join(gpu.Use(func() { l.run(ctx) }), ctx.Err())
}

// Mirror keeps a slice's contents on the GPU from job to job. In a job offloaded with its Context, views
// into the slice read and write the GPU's copy and move nothing. One job must not both read and write an element.
type Mirror[T simd.Float] struct {
	host    []T
	address cuda.Address
}

// NewMirror reserves room on the GPU for data, and copies nothing. The garbage collector frees it.
func NewMirror[T simd.Float](data []T) (*Mirror[T], error) {
	gpu, err := cuda.Open()
	if err != nil {
		return nil, err
	}
	m := &Mirror[T]{host: data}
	if err := gpu.Use(func() { m.address = gpu.Alloc(len(data) * sizeOf[T]()) }); err != nil {
		return nil, err
	}
	runtime.AddCleanup(m, func(a cuda.Address) { _ = gpu.Use(func() { gpu.Free(a) }) }, m.address)
	return m, nil
}

type mirrorKey struct{}

// Context returns a context whose jobs run on the GPU, with this mirror.
func (m *Mirror[T]) Context(ctx context.Context) context.Context {
	return context.WithValue(device.With(ctx, device.GPU), mirrorKey{}, m)
}

// locate returns where data lies on the GPU, or 0 if it is no part of the mirror.
func (m *Mirror[T]) locate(data []T) cuda.Address {
	if m == nil || addressOf(data)-addressOf(m.host) >= cuda.Address(len(m.host)*sizeOf[T]()) {
		return 0
	}
	return m.address + addressOf(data) - addressOf(m.host)
}
