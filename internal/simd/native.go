package simd

type word struct{}

var active = struct{ tileBytes int }{256}

func encode[T Float]([]Instr) []word { return nil }

func (c *Code[T]) runNative(m *banks[T], passes int, host Host) error {
	return interpret(c.instrs, m, passes, host)
}
