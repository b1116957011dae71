package vexpr

import (
	"sync"

	"example.com/planner/internal/engine/simd"
)

// longestWindow is the most steps whose inputs and traces a worker holds at once.
const longestWindow = 128

// Program is a compiled scan. It is read-only, and safe for concurrent use.
type Program[T simd.Float] struct {
	*layout
	codes   [phaseCount]struct{ uniform, lanes *simd.Code[T] }
	runners sync.Pool
	kernel  func() *kernel // for the GPU, written on first use
}

// A scan has three phases. The first and the last are one step long.
const (
	phaseStart = iota // what does not vary by step, and the carries' initial values
	phaseLoop
	phaseEnd // finals and totals
	phaseCount
)

func (o output) phase() int {
	if o.kind == outputTrace {
		return phaseLoop
	}
	return phaseEnd
}

// phase is a stretch of steps for one tile of lanes. A worker copies the feeds into its memory, runs
// the uniform code, whose lanes are the steps, then the lanes' code, and copies out the drains.
type phase struct {
	rows           int // steps held
	feeds          []feed
	uniform, lanes []simd.Instr
	drains         []drain
	cost           int // of one step, in simple instructions
}

// feed is data that comes from outside the machine: an input, an index, or noise (its keys, if it varies by lane).
type feed struct {
	node
	place simd.Operand
}

type drain struct {
	output int
	total  int // its number among the totals, if it is one
	place  simd.Operand
}

// site is one place where a Go function is called.
type site struct {
	fn      Func
	in, out []simd.Operand
}

// layout is the plan of a worker's memory and of the work done in it.
type layout struct {
	g         *Graph
	tile      int // lanes
	window    int // steps
	size      int // elements
	phases    [phaseCount]phase
	constants []feed
	counter   simd.Operand
	sites     []site
	totals    []int // the outputs that are sums
}

// Compile returns the program of a graph, in the precision T. Later changes to the graph do not affect it.
func Compile[T simd.Float](g *Graph) *Program[T] { return CompileWindow[T](g, longestWindow) }

// CompileWindow is Compile for workers that hold only so many steps at once. It gives the same
// results in less memory, which pays for short jobs and for graphs with many inputs or traces.
func CompileWindow[T simd.Float](g *Graph, steps int) *Program[T] {
	c := &compiler{
		layout: &layout{
			window: min(max(steps, 1), longestWindow), g: g.simplified(sizeOf[T]() == 4), tile: simd.TileLanes[T](),
		},
		kept: map[Node]simd.Operand{},
	}
	c.values = perNode[value](c.g)
	c.compile()
	p := &Program[T]{layout: c.layout}
	p.kernel = sync.OnceValue(func() *kernel { return writeKernel(p.layout, sizeOf[T]()) })
	for i, phase := range p.phases {
		p.codes[i].uniform, p.codes[i].lanes = simd.Assemble[T](phase.uniform), simd.Assemble[T](phase.lanes)
	}
	return p
}

type compiler struct {
	*layout
	kept    map[Node]simd.Operand // carries, and values that do not vary by step
	hoisted []Node                // those of them that the start phase must compute
	spare   []simd.Operand
	values  []value // of the section in progress
}

func (c *compiler) compile() {
	c.counter = c.reserve(simd.Scalar, 0, simd.KeyLen)
	c.phases = [phaseCount]phase{{rows: 1}, {rows: c.window}, {rows: 1}}
	var targets [phaseCount][]target
	for i, out := range c.g.outputs {
		in := out.phase()
		place := c.room(&c.phases[in], everyway)
		c.phases[in].drains = append(c.phases[in].drains, drain{i, len(c.totals), place})
		if out.kind == outputTotal {
			c.totals = append(c.totals, i)
		}
		targets[in] = append(targets[in], target{node: out.node, place: place})
	}
	var inits []target
	for _, carry := range c.g.carries {
		place := c.room(nil, PerLane)
		c.kept[carry.node] = place
		inits = append(inits, target{node: carry.init, place: place})
		targets[phaseLoop] = append(targets[phaseLoop], target{carry.next, place, carry.node})
	}
	c.compilePhase(phaseLoop, targets[phaseLoop], nil)
	c.compilePhase(phaseEnd, targets[phaseEnd], nil)
	var uniform []target
	for _, n := range c.hoisted {
		if c.g.at(n).axes&PerLane == 0 {
			uniform = append(uniform, target{node: n, place: c.acrossSteps(c.kept[n], n)})
		} else {
			targets[phaseStart] = append(targets[phaseStart], target{node: n, place: c.kept[n]})
		}
	}
	c.compilePhase(phaseStart, append(targets[phaseStart], inits...), uniform)
	c.reserve(simd.Tile, 0, c.tile) // so that a tile read from the last feed lies within memory
}

func (c *compiler) compilePhase(index int, lanes, uniform []target) {
	p := &c.phases[index]
	outside := func(n Node) bool {
		v := c.g.at(n)
		return v.isSource() || index != phaseStart && v.axes&PerStep == 0
	}
	local := map[Node]simd.Operand{}
	locate := func(n Node) simd.Operand {
		v := c.g.at(n)
		home, places := p, local
		if v.axes&PerStep == 0 || v.kind == kindCarry {
			home, places = &c.phases[phaseStart], c.kept
		}
		if place, ok := places[n]; ok {
			return place
		}
		if v.isSource() {
			places[n] = c.feed(home, v)
			return places[n]
		}
		places[n] = c.room(home, v.axes)
		if home == p {
			uniform = append(uniform, target{node: n, place: c.acrossSteps(places[n], n)})
		} else {
			c.hoisted = append(c.hoisted, n)
		}
		return places[n]
	}
	p.lanes = c.section(p, lanes, func(n Node) bool { return outside(n) || c.g.at(n).axes&PerLane == 0 }, locate)
	p.uniform = c.section(p, uniform, outside, func(n Node) simd.Operand {
		if place := locate(n); place.Stride == 0 {
			return place
		}
		return c.acrossSteps(locate(n), n)
	})
	p.cost = 4 * len(p.drains)
	for _, in := range p.lanes {
		switch {
		case in.Op == simd.OpCall:
			p.cost += 500
		case in.Op.KeepsAccumulator():
			p.cost++
		default:
			p.cost += 16
		}
	}
}

// isSource reports whether a node's value is put in memory from outside the machine's code.
func (n *node) isSource() bool {
	return n.kind < kindOp && (n.kind != kindNoise || n.axes&PerLane == 0)
}

// acrossSteps returns the place of a lane-uniform value as the uniform code sees it: a tile of steps at a time.
func (c *compiler) acrossSteps(place simd.Operand, n Node) simd.Operand {
	if c.g.at(n).axes&PerStep == 0 {
		return simd.Operand{Kind: simd.Tile, At: place.At}
	}
	return simd.Operand{Kind: simd.Tile, At: place.At, Stride: c.tile}
}

func (c *compiler) feed(p *phase, v *node) simd.Operand {
	var place simd.Operand
	switch v.axes & (PerStep | PerLane) {
	case 0:
		place = c.reserve(simd.Scalar, 0, 1)
	case PerStep:
		// A law's table may have thousands of these. The uniform code reads a whole tile of steps, but what
		// it makes of those past the window is never used, so they may be the values of the next feeds.
		place = c.reserve(simd.Scalar, 1, p.rows)
	default:
		place = c.room(p, v.axes)
	}
	if v.kind == kindConst {
		c.constants = append(c.constants, feed{*v, place})
	} else {
		p.feeds = append(p.feeds, feed{*v, place})
	}
	return place
}

// key returns the place of a noise node's keys, one for each step.
func (c *compiler) key(p *phase, n Node) simd.Operand {
	place := c.reserve(simd.Scalar, simd.KeyLen, p.rows*simd.KeyLen)
	p.feeds = append(p.feeds, feed{*c.g.at(n), place})
	return place
}

// room reserves memory for a value with the given axes, over the steps of a phase.
func (c *compiler) room(p *phase, axes Axes) simd.Operand {
	switch axes & (PerStep | PerLane) {
	case PerStep | PerLane:
		// An odd number of tiles keeps equal steps of different values out of the same cache sets.
		return c.reserve(simd.Tile, c.tile, (p.rows|1)*c.tile)
	case PerLane:
		return c.reserve(simd.Tile, 0, c.tile)
	case PerStep:
		return c.reserve(simd.Scalar, 1, ceilDiv(p.rows, c.tile)*c.tile+cacheLine)
	}
	return c.reserve(simd.Scalar, 0, c.tile)
}

// cacheLine is at least 64 bytes, in elements.
const cacheLine = 16

func (c *compiler) reserve(kind simd.Kind, stride, size int) simd.Operand {
	align := min(size, cacheLine)
	at := (c.size + align - 1) / align * align
	c.size = at + size
	return simd.Operand{Kind: kind, At: at, Stride: stride}
}

func (c *compiler) borrow() simd.Operand {
	if len(c.spare) == 0 {
		return c.room(nil, PerLane)
	}
	place := c.spare[len(c.spare)-1]
	c.spare = c.spare[:len(c.spare)-1]
	return place
}
