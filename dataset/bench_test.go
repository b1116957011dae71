package dataset

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"
)

func BenchmarkRuns(b *testing.B) {
	for _, runs := range []int{2500, 62_500} {
		for name, format := range map[string]Format{"arrow": ArrowFile, "parquet": Parquet, "csv": CSV} {
			b.Run(fmt.Sprint(name, "/", runs), func(b *testing.B) {
				path := saved(b, "log", encoded(b, randomRuns(runs, 15), format))
				for b.Loop() {
					_, _, err := read(b, path, cart)
					require.NoError(b, err)
				}
			})
		}
	}
}
