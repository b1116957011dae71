package policy

import "math"

// Op is an operation of a law. Files hold these numbers, so new ones go at the end.
type Op uint8

// The operations, on the arguments a, b and c. A condition holds where it is not 0, and a truth value is 0 or 1.
const (
	OpDot      Op = iota // a₁·b₁ + a₂·b₂ + ..., from the left, for any number of pairs
	OpAdd                // a + b
	OpSub                // a − b
	OpMul                // a·b
	OpDiv                // a / b
	OpMin                // NaN if either is
	OpMax                // NaN if either is
	OpCopySign           // |a| with the sign of b
	OpNeg                // −a
	OpAbs                // |a|
	OpSqrt               // √a
	OpFloor              // ⌊a⌋
	OpRound              // the nearest integer, halves to even
	OpExp                // eᵃ
	OpLog                // ln a
	OpTanh               // tanh a
	OpSin                // sin a
	OpCos                // cos a
	OpLess               // a < b
	OpLessEq             // a ≤ b
	OpEq                 // a = b
	OpNotEq              // a ≠ b
	OpAnd                // both hold
	OpOr                 // either holds
	OpSelect             // b if a holds, else c
	OpFiniteOr           // a if it is finite, else b
)

// operation defines an Op for the interpreter and for the C printer.
type operation struct {
	arity int
	// c is a C99 expression of the arguments $a, $b and $c.
	c  string
	of func(a, b, c float64) float64
}

// operations is indexed by Op. OpDot is the sum of its entry over the pairs.
var operations = [...]operation{
	OpDot:      {2, "$a * $b", nil},
	OpAdd:      {2, "$a + $b", func(a, b, _ float64) float64 { return a + b }},
	OpSub:      {2, "$a - $b", func(a, b, _ float64) float64 { return a - b }},
	OpMul:      {2, "$a * $b", func(a, b, _ float64) float64 { return a * b }},
	OpDiv:      {2, "$a / $b", func(a, b, _ float64) float64 { return a / b }},
	OpMin:      {2, "$a < $b || isnan($a) ? $a : $b", func(a, b, _ float64) float64 { return min(a, b) }},
	OpMax:      {2, "$a > $b || isnan($a) ? $a : $b", func(a, b, _ float64) float64 { return max(a, b) }},
	OpCopySign: {2, "copysign($a, $b)", func(a, b, _ float64) float64 { return math.Copysign(a, b) }},
	OpNeg:      {1, "-$a", func(a, _, _ float64) float64 { return -a }},
	OpAbs:      {1, "fabs($a)", func(a, _, _ float64) float64 { return math.Abs(a) }},
	OpSqrt:     {1, "sqrt($a)", func(a, _, _ float64) float64 { return math.Sqrt(a) }},
	OpFloor:    {1, "floor($a)", func(a, _, _ float64) float64 { return math.Floor(a) }},
	OpRound:    {1, "rint($a)", func(a, _, _ float64) float64 { return math.RoundToEven(a) }},
	OpExp:      {1, "exp($a)", func(a, _, _ float64) float64 { return math.Exp(a) }},
	OpLog:      {1, "log($a)", func(a, _, _ float64) float64 { return math.Log(a) }},
	OpTanh:     {1, "tanh($a)", func(a, _, _ float64) float64 { return math.Tanh(a) }},
	OpSin:      {1, "sin($a)", func(a, _, _ float64) float64 { return math.Sin(a) }},
	OpCos:      {1, "cos($a)", func(a, _, _ float64) float64 { return math.Cos(a) }},
	OpLess:     {2, "$a < $b", func(a, b, _ float64) float64 { return truth(a < b) }},
	OpLessEq:   {2, "$a <= $b", func(a, b, _ float64) float64 { return truth(a <= b) }},
	OpEq:       {2, "$a == $b", func(a, b, _ float64) float64 { return truth(a == b) }},
	OpNotEq:    {2, "$a != $b", func(a, b, _ float64) float64 { return truth(a != b) }},
	OpAnd:      {2, "$a != 0 && $b != 0", func(a, b, _ float64) float64 { return truth(a != 0 && b != 0) }},
	OpOr:       {2, "$a != 0 || $b != 0", func(a, b, _ float64) float64 { return truth(a != 0 || b != 0) }},
	OpSelect:   {3, "$a != 0 ? $b : $c", func(a, b, c float64) float64 { return choose(a != 0, b, c) }},
	OpFiniteOr: {2, "isfinite($a) ? $a : $b", func(a, b, _ float64) float64 { return choose(finite(a), a, b) }},
}

// takes reports whether op exists and accepts so many arguments.
func (op Op) takes(count int) bool {
	if op == OpDot {
		return count > 0 && count%2 == 0
	}
	return int(op) < len(operations) && count == operations[op].arity
}

func truth(holds bool) float64 { return choose(holds, 1, 0) }

func choose(holds bool, yes, no float64) float64 {
	if holds {
		return yes
	}
	return no
}

func finite(v float64) bool { return math.Abs(v) <= math.MaxFloat64 }

func allFinite(values []float64) bool {
	for _, v := range values {
		if !finite(v) {
			return false
		}
	}
	return true
}
