package policy

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
)

// perLine is how many numbers or products a line of C holds.
const perLine = 4

// printC prints one of Programs as the function law_<index>. Such a law's outputs never read its inputs or
// its memory directly, so they may be stored in any order.
func (l *Law) printC(w *strings.Builder, index int) {
	if l.Row > 0 {
		fmt.Fprintf(w, "\nstatic const double table_%d[%d] = {\n", index, len(l.Table))
		for line := range slices.Chunk(l.Table, perLine) {
			w.WriteString("   ")
			for _, v := range line {
				w.WriteString(" " + literal(v) + ",")
			}
			w.WriteString("\n")
		}
		w.WriteString("};\n")
	}
	fmt.Fprintf(w, "\nstatic int law_%d(unsigned long long step, ", index)
	w.WriteString("const double *x, const double *w, double *memory, double *u) {\n")
	if l.Row > 0 {
		fmt.Fprintf(w, "    const double *row = table_%d + %d * (step < %d ? (size_t)step : %d);\n",
			index, l.Row, l.rows(), l.rows()-1)
		w.WriteString("    (void)row;\n")
	}
	w.WriteString("    const double t = (double)step;\n    (void)t, (void)x, (void)w, (void)memory;\n")
	results := l.Layout().Results
	for i, live := range l.live() {
		if live {
			fmt.Fprintf(w, "    const double %s = %s;\n", l.operand(results+Register(i)), l.expression(l.Code[i]))
		}
	}
	for k, r := range l.Controls {
		fmt.Fprintf(w, "    u[%d] = %s;\n", k, l.operand(r))
	}
	for i, r := range l.Next {
		fmt.Fprintf(w, "    memory[%d] = %s;\n", i, l.operand(r))
	}
	fmt.Fprintf(w, "    return %s != 0;\n}\n", l.operand(l.Outside))
}

// live marks the instructions that an output needs. A compiler would warn of the others.
func (l *Law) live() []bool {
	live, results := make([]bool, len(l.Code)), l.Layout().Results
	mark := func(registers []Register) {
		for _, r := range registers {
			if r >= results {
				live[r-results] = true
			}
		}
	}
	mark(l.outputs())
	for i, in := range slices.Backward(l.Code) {
		if live[i] {
			mark(in.Args)
		}
	}
	return live
}

// expression prints an instruction. Only a dot product has several terms.
func (l *Law) expression(in Instruction) string {
	var terms, lines []string
	for args := range slices.Chunk(in.Args, operations[in.Op].arity) {
		term := operations[in.Op].c
		for i, r := range args {
			term = strings.ReplaceAll(term, [...]string{"$a", "$b", "$c"}[i], l.operand(r))
		}
		terms = append(terms, term)
	}
	for line := range slices.Chunk(terms, perLine) {
		lines = append(lines, strings.Join(line, " + "))
	}
	return strings.Join(lines, "\n        + ")
}

func (l *Law) operand(r Register) string {
	at := l.Layout()
	switch {
	case r < StepRegister:
		return literal(l.Constants[-1-r])
	case r == StepRegister:
		return "t"
	case r < at.Exogenous:
		return fmt.Sprintf("x[%d]", r-at.States)
	case r < at.Row:
		return fmt.Sprintf("w[%d]", r-at.Exogenous)
	case r < at.Memory:
		return fmt.Sprintf("row[%d]", r-at.Row)
	case r < at.Results:
		return fmt.Sprintf("memory[%d]", r-at.Memory)
	}
	return fmt.Sprintf("r%d", r)
}

// literal returns a C expression of exactly v, of type double.
func literal(v float64) string {
	switch {
	case math.IsNaN(v):
		return "(double)NAN"
	case math.Signbit(v):
		return "(-" + literal(-v) + ")"
	case math.IsInf(v, 1):
		return "HUGE_VAL"
	}
	text := strconv.FormatFloat(v, 'g', -1, 64)
	if !strings.ContainsAny(text, ".e") {
		text += ".0"
	}
	return text
}
