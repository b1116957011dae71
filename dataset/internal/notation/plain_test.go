package notation

import (
	"math"
	"math/rand/v2"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestPlainNumbersHaveTheBitsOfStrconv(t *testing.T) {
	// Ties, their neighbours, and the ends of the range.
	texts := []string{
		"0", "-0", "-0.0", "5.", ".5", "9007199254740993", "9007199254740995", "9007199254740993.001",
		"4503599627370497.5", "4503599627370496.5", "9999999999999999999", "0.000000009999999999999999999",
	}
	r := rand.New(rand.NewPCG(1, 2))
	for range 200_000 {
		digits := strconv.FormatUint(r.Uint64N(1e19)>>r.IntN(8), 10)
		at := r.IntN(len(digits) + 1)
		texts = append(texts, digits[:at]+"."+digits[at:], "-0."+"00000000"[r.IntN(9):]+digits)
	}
	for _, text := range texts {
		want, _ := strconv.ParseFloat(text, 64)
		if got, ok := parsePlain(text, '.'); !ok || math.Float64bits(got) != math.Float64bits(want) {
			require.Failf(t, "wrong number", "%s gives %v, %v", text, got, ok)
		}
	}
	for _, text := range []string{
		"", "-", ".", "-.", "1e5", "1.2.3", "--1", "1,5", "18446744073709551616", "18446744073709551616.0",
		"1.8446744073709551616", "0.18446744073709551616", "0.0000000000000000000000000001",
	} {
		_, ok := parsePlain(text, '.')
		assert.False(t, ok, text)
	}
}
