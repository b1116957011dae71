package notation

import (
	"math"
	"math/bits"
	"strings"
)

// mostDigits is how many digits always fit in a uint64.
const mostDigits = 19

// fives holds the powers of 5 that fit in a uint64.
var fives = func() (powers [28]uint64) {
	powers[0] = 1
	for k := 1; k < len(powers); k++ {
		powers[k] = 5 * powers[k-1]
	}
	return powers
}()

// parsePlain reads a number such as -12.5, as nearly all cells are, to the same bits as strconv, but faster.
// It declines an exponent, and more digits than an integer holds.
func parsePlain(text string, mark byte) (float64, bool) {
	if text == "" {
		return 0, false
	}
	var minus int
	if text[0] == '-' {
		minus = 1
	}
	digits, wholeEnd := readDigits(text, minus, 0)
	end, places := wholeEnd, 0
	if end < len(text) && text[end] == mark {
		digits, end = readDigits(text, end+1, digits)
		places = end - wholeEnd - 1
	}
	count := wholeEnd - minus + places
	if end < len(text) || count == 0 || places >= len(fives) {
		return 0, false
	}
	if count > mostDigits && strings.Trim(text[minus:end-mostDigits], "0.,") != "" {
		return 0, false
	}
	return math.Copysign(overPowerOfTen(digits, places), float64(-minus)), true
}

// readDigits appends to n the digits of a text from an index on, and returns where they end.
func readDigits(text string, at int, n uint64) (uint64, int) {
	for ; at < len(text) && text[at]-'0' <= 9; at++ {
		n = 10*n + uint64(text[at]-'0')
	}
	return n, at
}

// overPowerOfTen rounds n/10ᵏ = 2⁻ᵏ·n/5ᵏ correctly: the quotient has
// at least 62 bits, and its last is set if the division leaves a remainder.
func overPowerOfTen(n uint64, k int) float64 {
	const extra, bias, fractionBits = 62, 1023, 52
	up, down := bits.LeadingZeros64(n), bits.LeadingZeros64(fives[k])
	n <<= up
	quotient, remainder := bits.Div64(n>>(64-extra), n<<extra, fives[k]<<down)
	scale := math.Float64frombits(uint64(bias+down-up-extra-k) << fractionBits)
	return float64(int64(quotient|min(remainder, 1))) * scale
}
