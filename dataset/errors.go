package dataset

import (
	"errors"
	"fmt"
	"runtime"
	"strings"
)

// Limits on input. Anything beyond them is refused before it is read into memory.
const (
	// MaxColumns is the most columns of a table, and items of a list in a row.
	MaxColumns = 100_000
	// MaxValues is the most numbers held in memory at once: by Log.Runs, by
	// one batch of a file, and for a log whose runs are not kept together.
	MaxValues = 1 << 27

	maxBufferBytes = 1 << 30 // one decompressed buffer or page
	maxLineBytes   = 1 << 24
	maxNesting     = 64
)

// ColumnError reports a column that is absent, or holds something unusable.
type ColumnError struct {
	// Place is the file, followed by the line or row where one is at fault.
	Place  string
	Column string
	// Reason completes a sentence about the column, and gives the cure.
	Reason string
}

func (e *ColumnError) Error() string {
	return fmt.Sprintf("%s: column %q %s", e.Place, abridge(e.Column), e.Reason)
}

// DamagedError reports a file that is cut short or corrupt.
type DamagedError struct {
	Path  string
	Cause error
}

func (e *DamagedError) Error() string {
	return fmt.Sprintf("%s: the file is damaged or cut short (%v); copy or export it again", e.Path, e.Cause)
}

func (e *DamagedError) Unwrap() error { return e.Cause }

// malformed stops a binary decoder from any depth; catchDamage makes an error of it.
func malformed(format string, args ...any) { panic(fmt.Errorf(format, args...)) }

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// unsupportedError is a sound file that uses a feature which cannot be read.
type unsupportedError string

func (e unsupportedError) Error() string { return string(e) }

// requireBatch stops a decoder that is about to hold more than MaxValues.
func requireBatch(n int) {
	if n < 0 || n > MaxValues {
		panic(unsupportedError(fmt.Sprintf("it claims %d values in one batch and the limit is %d; if it is not damaged, write it in smaller batches", n, MaxValues)))
	}
}

// catchDamage is deferred around binary decoders: the Arrow and Parquet
// libraries answer a bad offset with a panic.
func catchDamage(path string, err *error) {
	caught := recover()
	if caught == nil {
		return
	}
	cause, isError := caught.(error)
	// Arrow's reader turns some of its panics into text.
	if !isError || errors.As(cause, new(runtime.Error)) || strings.Contains(cause.Error(), "runtime error") {
		cause = errors.New("an offset or length in it is out of range")
	}
	if errors.As(cause, new(unsupportedError)) {
		*err = fmt.Errorf("%s: %w", path, cause)
	} else {
		*err = &DamagedError{path, cause}
	}
}

// abridge keeps text from a file short enough for a message.
func abridge(text string) string {
	if short := fmt.Sprintf("%.60s", text); short != text {
		return short + "..."
	}
	return text
}

// count writes a number with its noun, as in "1 run" and "3 runs".
func count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
