// Package damage stops a binary decoder from any depth, and makes an error of it.
// It does so by panicking, as the Arrow module does on a bad offset: whatever
// decodes must run under a deferred Catch.
package damage

import (
	"errors"
	"fmt"
	"runtime"
)

// Error reports a file that is cut short or corrupt.
type Error struct {
	Path  string
	Cause error
}

func (e *Error) Error() string {
	return fmt.Sprintf("%s: the file is damaged or cut short (%v); copy or export it again", e.Path, e.Cause)
}

func (e *Error) Unwrap() error { return e.Cause }

// Malformed stops on a file that breaks its format.
func Malformed(format string, args ...any) { panic(fmt.Errorf(format, args...)) }

// Check stops on an error.
func Check(err error) {
	if err != nil {
		panic(err)
	}
}

// Must is Check for a call that also returns a value.
func Must[T any](value T, err error) T {
	Check(err)
	return value
}

type unsupported struct{ error }

// Unsupported stops on a file that may be sound, but has a feature or a size that cannot be read.
func Unsupported(format string, args ...any) { panic(unsupported{fmt.Errorf(format, args...)}) }

// Catch sets err to the reason for stopping, if there is one.
func Catch(path string, err *error) {
	caught := recover()
	if caught == nil {
		return
	}
	cause, isError := caught.(error)
	if !isError || errors.As(cause, new(runtime.Error)) {
		cause = errors.New("an offset or length in it is out of range")
	}
	if errors.As(cause, new(unsupported)) {
		*err = fmt.Errorf("%s: %w", path, cause)
	} else {
		*err = &Error{path, cause}
	}
}
