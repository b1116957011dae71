package notation

import (
	"encoding/binary"
	"math"
	"math/bits"
)

// Scan reads a plain decimal number at the start of s, correctly rounded,
// and returns how many bytes it took. It returns 0 bytes for whatever it does not
// handle: over 19 digits, large exponents, words. It exists because it finds the end of
// a cell as it goes, at three times the speed of strconv, which would take half of a file's time.
func Scan(s []byte, mark byte) (value float64, n int) {
	var sign uint64
	if len(s) > 0 && s[0] == '-' {
		sign, n = 1<<63, 1
	}
	start := n
	var mantissa uint64
	for ; n < len(s) && s[n]-'0' <= 9; n++ {
		mantissa = 10*mantissa + uint64(s[n]-'0')
	}
	digits, exponent := n-start, 0
	if digits == 0 {
		return 0, 0
	}
	if n < len(s) && s[n] == mark {
		n++
		point := n
		if mantissa == 0 && digits == 1 {
			for n < len(s) && s[n] == '0' {
				n++
			}
			digits = point - n
		}
		for ; n+8 <= len(s) && allDigits(binary.LittleEndian.Uint64(s[n:])); n += 8 {
			mantissa = 1e8*mantissa + eightDigits(binary.LittleEndian.Uint64(s[n:]))
		}
		for ; n < len(s) && s[n]-'0' <= 9; n++ {
			mantissa = 10*mantissa + uint64(s[n]-'0')
		}
		digits, exponent = digits+n-point, point-n
	}
	if n+3 < len(s) && s[n]|0x20 == 'e' && s[n+2]-'0' <= 9 && s[n+3]-'0' <= 9 && (s[n+1] == '-' || s[n+1] == '+') {
		exponent += (',' - int(s[n+1])) * int(10*(s[n+2]-'0')+s[n+3]-'0') // '+' and '-' lie either side of ','
		n += 4
	}
	if digits > 19 || exponent > 0 || -exponent >= len(powersOfFive) {
		return 0, 0
	}
	return math.Float64frombits(math.Float64bits(overPowerOfTen(mantissa, -exponent)) | sign), n
}

func allDigits(word uint64) bool {
	return (word+0x4646464646464646|(word-0x3030303030303030))&0x8080808080808080 == 0
}

// eightDigits combines neighbouring digits into pairs, pairs into fours, and those into one number.
func eightDigits(word uint64) uint64 {
	word &= 0x0f0f0f0f0f0f0f0f
	word = (10*word + word>>8) & 0x00ff00ff00ff00ff
	word = (100*word + word>>16) & 0x0000ffff0000ffff
	return (10000*word + word>>32) & 0xffffffff
}

// powersOfFive holds all that fit in 64 bits.
var powersOfFive = func() (powers [28]uint64) {
	powers[0] = 1
	for k := 1; k < len(powers); k++ {
		powers[k] = 5 * powers[k-1]
	}
	return powers
}()

// overPowerOfTen rounds m / 10^k = (m / 5^k) · 2^-k. The quotient is taken to at
// least 62 bits, and its last bit records a remainder, so one rounding is exact.
func overPowerOfTen(m uint64, k int) float64 {
	if k == 0 || m == 0 {
		return float64(m)
	}
	up, down := bits.LeadingZeros64(m), 63-k*152170>>16 // log2(5) is 152170 / 2^16
	m <<= up
	quotient, remainder := bits.Div64(m>>2, m<<62, powersOfFive[k]<<down)
	quotient |= min(remainder, 1)
	return float64(int64(quotient)) * math.Float64frombits(uint64(1023+down-up-62-k)<<52)
}
