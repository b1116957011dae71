// Package cuda drives the first NVIDIA GPU.
// The driver is loaded on first use, so nothing of CUDA is needed to build or to run.
package cuda

import (
	"fmt"
	"runtime"
	"sync"
	"unsafe"
)

// GPU is the process's connection to the card. Its methods must be called within [GPU.Use].
// They do nothing after one has failed, and Use returns that failure.
type GPU struct {
	Name string

	mu      sync.Mutex
	find    func(symbol string) (uintptr, error)
	symbols map[string]uintptr
	context uintptr
	kernels map[string]Kernel
	err     error
}

// Address is a place in memory that the GPU can reach.
type Address uintptr

// Kernel is a compiled function.
type Kernel uintptr

// Open starts the driver, once.
var Open = sync.OnceValues(func() (*GPU, error) {
	find, err := openDriver()
	if err != nil {
		return nil, fmt.Errorf("no usable GPU: NVIDIA's driver did not load (%w); install it, or use --device cpu", err)
	}
	g := &GPU{find: find, symbols: map[string]uintptr{}, kernels: map[string]Kernel{}}
	var card int32
	var name [256]byte
	g.call("cuInit", 0)
	g.call("cuDeviceGet", uintptr(unsafe.Pointer(&card)), 0)
	g.call("cuDeviceGetName", uintptr(unsafe.Pointer(&name)), uintptr(len(name)-1), uintptr(card))
	g.call("cuDevicePrimaryCtxRetain", uintptr(unsafe.Pointer(&g.context)), uintptr(card))
	if g.err != nil {
		return nil, fmt.Errorf("no usable GPU: %w; check nvidia-smi, or use --device cpu", g.err)
	}
	g.Name = text(&name[0])
	return g, nil
})

// Use runs work with the GPU to itself.
func (g *GPU) Use(work func()) error {
	g.mu.Lock()
	defer g.mu.Unlock()
	runtime.LockOSThread() // the driver keeps its context per thread
	defer runtime.UnlockOSThread()
	g.err = nil
	g.call("cuCtxSetCurrent", g.context)
	work()
	if g.err != nil {
		return fmt.Errorf("the GPU failed: %w; use a smaller job, or --device cpu", g.err)
	}
	return nil
}

// Failed reports whether a call within this Use has failed.
func (g *GPU) Failed() bool { return g.err != nil }

//go:uintptrescapes
func (g *GPU) call(symbol string, args ...uintptr) {
	if g.err == nil && g.symbols[symbol] == 0 {
		g.symbols[symbol], g.err = g.find(symbol)
	}
	if g.err != nil {
		return
	}
	if status := invoke(g.symbols[symbol], args); status != 0 {
		var reason *byte
		if symbol != "cuGetErrorString" {
			g.call("cuGetErrorString", uintptr(status), uintptr(unsafe.Pointer(&reason)))
		}
		g.err = fmt.Errorf("%s gave error %d (%s)", symbol, status, text(reason))
	}
}

// text copies a C string.
func text(s *byte) string {
	length := 0
	for s != nil && *(*byte)(unsafe.Add(unsafe.Pointer(s), length)) != 0 {
		length++
	}
	return string(unsafe.Slice(s, length))
}

// Compile returns the named entry of a PTX module. Each distinct source is compiled once.
func (g *GPU) Compile(ptx, entry string) Kernel {
	kernel, ok := g.kernels[ptx]
	if !ok {
		var module uintptr
		source, name := []byte(ptx+"\x00"), []byte(entry+"\x00")
		g.call("cuModuleLoadData", uintptr(unsafe.Pointer(&module)), uintptr(unsafe.Pointer(&source[0])))
		g.call("cuModuleGetFunction", uintptr(unsafe.Pointer(&kernel)), module, uintptr(unsafe.Pointer(&name[0])))
		if g.err == nil {
			g.kernels[ptx] = kernel
		}
	}
	return kernel
}

// Alloc reserves memory on the card.
func (g *GPU) Alloc(bytes int) (a Address) {
	g.call("cuMemAlloc_v2", uintptr(unsafe.Pointer(&a)), uintptr(bytes))
	return a
}

// Free gives back what Alloc returned.
func (g *GPU) Free(a Address) {
	if a != 0 {
		g.call("cuMemFree_v2", uintptr(a))
	}
}

// Pin returns host memory that the GPU can reach at the same address. It is never freed.
func (g *GPU) Pin(bytes int) []byte {
	var memory *byte
	if g.call("cuMemAllocHost_v2", uintptr(unsafe.Pointer(&memory)), uintptr(bytes)); g.err != nil {
		return nil
	}
	return unsafe.Slice(memory, bytes)
}

// Upload queues a copy to the card. Pinned memory must stay as it is until the next Wait; other memory is free at once.
func (g *GPU) Upload(dst Address, src []byte) {
	if len(src) > 0 {
		g.call("cuMemcpyHtoDAsync_v2", uintptr(dst), uintptr(unsafe.Pointer(&src[0])), uintptr(len(src)), 0)
	}
}

// Download waits for the queue, and copies from the card.
func (g *GPU) Download(dst []byte, src Address) {
	if len(dst) > 0 {
		g.call("cuMemcpyDtoH_v2", uintptr(unsafe.Pointer(&dst[0])), uintptr(src), uintptr(len(dst)))
	}
}

// Launch queues a kernel whose one parameter is an array of words.
func (g *GPU) Launch(k Kernel, blocksX, blocksY, threads int, words []uint64) {
	parameters := []*uint64{&words[0]}
	const sharedBytes, stream, extra = 0, 0, 0
	g.call("cuLaunchKernel", uintptr(k), uintptr(blocksX), uintptr(blocksY), 1, uintptr(threads), 1, 1,
		sharedBytes, stream, uintptr(unsafe.Pointer(&parameters[0])), extra)
}

// Wait returns when the queue is empty.
func (g *GPU) Wait() { g.call("cuStreamSynchronize", 0) }
