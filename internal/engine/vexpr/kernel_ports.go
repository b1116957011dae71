package vexpr

import (
	"slices"

	"example.com/planner/internal/engine/ptx"
	"example.com/planner/internal/engine/simd"
)

// leaf returns a value that has no arguments.
func (w *kernelWriter) leaf(v *node) ptx.Value {
	switch v.kind {
	case kindConst:
		return w.Real("mov.F", w.Number(v.value()))
	case kindIndex:
		return w.Real("cvt.rn.F.s64", w.number(v.axes))
	case kindNoise:
		return w.noise(v)
	}
	word := w.port(&w.inputs, int(v.data), v.axes)
	if v.axes == Fixed {
		return w.Real("ld.param.F", ptx.Word(word))
	}
	return w.Real("ld.global.nc.F", w.address(word, v.axes))
}

// readAhead loads a few inputs one step early, since a small job has too few warps to hide the wait for memory.
// It returns the code for the top of the loop, which adds this step's values to known.
func (w *kernelWriter) readAhead(inputs []Node) func(known map[Node]ptx.Value, stride ptx.Value) {
	const most = 8
	inputs, w.phase = inputs[:min(len(inputs), most)], phaseLoop
	registers, current := make([]ptx.Value, len(inputs)), w.step
	for i := range registers {
		registers[i] = w.Real("mov.F", w.Number(0))
	}
	load := func(step ptx.Value) {
		within := w.Op(ptx.Pred, "setp.lt.s64", step, w.word(wordSteps))
		w.step = step
		for i, n := range inputs {
			v := w.g.at(n)
			w.Emit("@"+string(within)+" ld.global.nc.F", registers[i], w.address(w.port(&w.inputs, int(v.data), v.axes), v.axes))
		}
		w.step = current
	}
	load(current)
	return func(known map[Node]ptx.Value, stride ptx.Value) {
		for i, n := range inputs {
			known[n] = w.Real("mov.F", registers[i])
		}
		load(w.integer("add.u64", current, stride))
	}
}

// number returns the number of the group, step or lane, and 0 for no axis.
func (w *kernelWriter) number(axis Axes) ptx.Value {
	switch axis {
	case PerGroup:
		return w.group
	case PerStep:
		return w.integer("add.u64", w.step, w.word(wordFirstStep))
	case PerLane:
		return w.integer("add.u64", w.lane, w.word(wordFirstLane))
	}
	return "0"
}

// noise follows groupKey and stepKey. The seed arrives mixed.
func (w *kernelWriter) noise(v *node) ptx.Value {
	key := w.integer("xor.b64", w.word(wordSeed), int64(v.data))
	keyed, indexed := PerStep, PerLane
	if v.axes&PerLane == 0 {
		keyed, indexed = Fixed, PerStep
	}
	for _, axis := range []Axes{PerGroup, keyed} {
		key = w.Mix(w.integer("add.u64", key, w.number(v.axes&axis)))
	}
	if v.op == simd.OpNormal {
		return w.Normal(key, w.number(v.axes&indexed))
	}
	return w.Uniform(key, w.number(v.axes&indexed))
}

// port returns the first word of an input or output, and notes that this phase uses it.
func (w *kernelWriter) port(ports *[]port, index int, axes Axes) int {
	i := slices.IndexFunc(*ports, func(p port) bool { return p.index == index })
	if i < 0 {
		i = len(*ports)
		*ports = append(*ports, port{index: index, word: w.words, axes: axes})
		w.words++
		if axes != Fixed {
			w.words += 2 // the strides
		}
	}
	(*ports)[i].lastPhase = w.phase
	return (*ports)[i].word
}

func (w *kernelWriter) address(word int, axes Axes) ptx.Value {
	at := w.word(word)
	if axes&PerGroup != 0 {
		at = w.integer("mad.lo.u64", w.group, w.word(word+1), at)
	}
	if axes&PerLane != 0 {
		at = w.integer("mad.lo.u64", w.lane, w.size, at)
	}
	if axes&PerStep != 0 {
		at = w.integer("mad.lo.u64", w.step, w.word(word+2), at)
	}
	return "[" + at + "]"
}

// writeOutputs stores this phase's traces and finals, unless their address is 0, and adds to the sums of its totals.
func (w *kernelWriter) writeOutputs(sums map[int]ptx.Value) {
	for i, out := range w.g.outputs {
		value := w.values[out.node]
		switch {
		case out.phase() != w.phase:
		case out.kind != outputTotal:
			word := w.port(&w.outputs, i, outputAxes[out.kind])
			wanted := w.Op(ptx.Pred, "setp.ne.u64", w.word(word), 0)
			w.Emit("@"+string(wanted)+" st.global.F", w.address(word, outputAxes[out.kind]), value)
		case w.Float == ptx.F32:
			w.Emit("add.rn.f64", sums[i], sums[i], w.Op(ptx.F64, "cvt.f64.f32", value))
		default:
			w.Emit("add.rn.f64", sums[i], sums[i], value)
		}
	}
}
