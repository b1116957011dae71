// Package phrase words the parts of messages.
package phrase

import "fmt"

// Abridge keeps text from a file short enough for a message.
func Abridge(text string) string {
	if short := fmt.Sprintf("%.60s", text); short != text {
		return short + "..."
	}
	return text
}

// Count writes a number with its noun, as in "1 run" and "3 runs".
func Count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
