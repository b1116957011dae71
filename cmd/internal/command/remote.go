package command

import (
	"context"

	"github.com/spf13/cobra"

	"example.com/planner/compare"
	"example.com/planner/planner"
	"example.com/planner/system"
	"example.com/planner/trajectory"
)

// Remote takes the heavy work of solve, collect and compare to other machines.
// A system is given by its name, and the values set in it.
type Remote interface {
	NewMapper() planner.Mapper
	Collect(name string, set map[string]float64, o system.CollectOptions) (trajectory.Source, error)
	Compare(
		ctx context.Context, name string, set map[string]float64, chosen []compare.Method, o compare.Options,
	) (*compare.Result, error)
}

type remoteKey struct{}

// WithRemote returns a context in which commands use r.
func WithRemote(ctx context.Context, r Remote) context.Context {
	return context.WithValue(ctx, remoteKey{}, r)
}

// remoteOf returns nil if the work is done here.
func remoteOf(cmd *cobra.Command) Remote {
	r, _ := cmd.Context().Value(remoteKey{}).(Remote)
	return r
}
