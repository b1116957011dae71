package naming

import (
	"cmp"
	"regexp"
	"strings"
)

var digits = regexp.MustCompile(`[0-9]+`)

// WithoutNumbers returns what is left of a name without its digits.
func WithoutNumbers(name string) string { return digits.ReplaceAllString(name, "") }

// Compare orders names as people do: run2 comes before run10.
func Compare(a, b string) int {
	for a != "" && b != "" {
		x, y := leadingDigits(a), leadingDigits(b)
		if x == "" || y == "" {
			x, y = a[:1], b[:1]
		}
		m, n := withoutLeadingZeros(x), withoutLeadingZeros(y)
		if order := cmp.Or(len(m)-len(n), strings.Compare(m, n)); order != 0 {
			return order
		}
		a, b = a[len(x):], b[len(y):]
	}
	return len(a) - len(b)
}

func withoutLeadingZeros(number string) string { return cmp.Or(strings.TrimLeft(number, "0"), "0") }

func leadingDigits(text string) string {
	return text[:len(text)-len(strings.TrimLeft(text, "0123456789"))]
}
