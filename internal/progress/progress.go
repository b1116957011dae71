// Package progress lets long library calls report how far they are, to a
// listener that travels in the context. Libraries never print.
package progress

import "context"

// Listener is told that done of total units of a stage are finished. total is
// -1 where it is unknown. It must be safe for concurrent use.
type Listener func(stage string, done, total int)

type key struct{}

// With returns a context whose work reports to listen; nil silences it.
func With(ctx context.Context, listen Listener) context.Context {
	return context.WithValue(ctx, key{}, listen)
}

// Report tells the context's listener, if any.
func Report(ctx context.Context, stage string, done, total int) {
	if listen, _ := ctx.Value(key{}).(Listener); listen != nil {
		listen(stage, done, total)
	}
}
