// Package phrase words the parts of messages.
package phrase

import (
	"fmt"
	"strings"
)

// Abridge keeps text from a file short enough for a message.
func Abridge(text string) string {
	if short := fmt.Sprintf("%.60s", text); short != text {
		return short + "..."
	}
	return text
}

// List quotes the first few of some names, and counts the rest.
func List(names []string) string {
	const shown = 8
	var quoted []string
	for _, name := range names[:min(len(names), shown)] {
		quoted = append(quoted, fmt.Sprintf("%q", Abridge(name)))
	}
	if len(names) > shown {
		return fmt.Sprintf("%s and %d more", strings.Join(quoted, ", "), len(names)-shown)
	}
	return strings.Join(quoted, ", ")
}

// Count writes a number with its noun, as in "1 run" and "3 runs".
func Count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
