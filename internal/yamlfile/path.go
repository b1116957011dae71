package yamlfile

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// Path is a place in a document: keys as strings and list positions as ints.
type Path []any

// To returns a longer path.
func (p Path) To(parts ...any) Path { return slices.Concat(p, parts) }

func (p Path) String() string {
	var text strings.Builder
	for _, part := range p {
		if i, isIndex := part.(int); isIndex {
			fmt.Fprintf(&text, "[%d]", i)
		} else {
			fmt.Fprintf(&text, ".%v", part)
		}
	}
	return strings.TrimPrefix(text.String(), ".")
}

// Errorf returns an error about the value at this path.
func (p Path) Errorf(format string, args ...any) error {
	return &Error{Path: p, Err: fmt.Errorf(format, args...)}
}

// Wrap places err at this path, or under it if err has a path of its own. nil stays nil.
func (p Path) Wrap(err error) error {
	if err == nil {
		return nil
	}
	if inner, ok := errors.AsType[*Error](err); ok {
		return &Error{Path: p.To(inner.Path...), Err: inner.Err}
	}
	return &Error{Path: p, Err: err}
}

// Error is a fault at one place of a document. Line is 0 where there is no file.
type Error struct {
	Line int
	Path Path
	Err  error
}

func (e *Error) Error() string {
	message := e.Err.Error()
	if len(e.Path) > 0 {
		message = fmt.Sprintf("%s: %s", e.Path, message)
	}
	if e.Line > 0 {
		message = fmt.Sprintf("line %d: %s", e.Line, message)
	}
	return message
}

func (e *Error) Unwrap() error { return e.Err }
