// Package spell suggests the name that a user probably meant.
package spell

import (
	"fmt"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

// longest caps the text that is compared, since edit distance is quadratic.
const longest = 200

// Nearest returns the known name at the least edit distance from name, ignoring
// case. Ties go to the first in alphabetical order; no names give "".
func Nearest(name string, known []string) string {
	fold := func(s string) string { return strings.ToLower(s[:min(len(s), longest)]) }
	best, least := "", 0
	for _, candidate := range slices.Sorted(slices.Values(known)) {
		d := levenshtein.ComputeDistance(fold(name), fold(candidate))
		if len(name) > 2 && strings.HasPrefix(fold(candidate), fold(name)) {
			d = min(d, 2) // an abbreviation
		}
		if best == "" || d < least {
			best, least = candidate, d
		}
	}
	return best
}

// Unknown returns the error for a name that is not among the known names of its kind.
func Unknown(kind, name string, known []string) error {
	if len(known) == 0 {
		return fmt.Errorf("unknown %s %q; none is declared", kind, name)
	}
	return fmt.Errorf("unknown %s %q; did you mean %q?", kind, name, Nearest(name, known))
}
