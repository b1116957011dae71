//go:build !(amd64 || arm64) || noasm

package simd

const instructionSet, tileBytes = "go", usualTileBytes

type threaded struct{}

func thread[T Float]([]Instr) threaded { return threaded{} }

func (c *Code[T]) runNative(m *banks[T], passes int, host Host) error {
	return interpret(c.instrs, m, passes, host)
}

func loop[T, S Float](Op, int, []T, []S, []T) (done int) { return 0 }

func products[T Float](Op, *block, *[blockRows + blockColumns][]T) (done int) { return 0 }

func copyTiles[T Float](_, _ Rows[T]) (done int) { return 0 }
