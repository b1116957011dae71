package notation

import (
	"regexp"
	"sync"
)

// LazyPattern compiles a regular expression on first use, so that it adds nothing to the program's start.
func LazyPattern(expression string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expression) })
}
