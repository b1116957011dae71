package wholerun

import (
	"context"

	"example.com/planner/embed"
	"example.com/planner/planner/internal/sample"
)

// Statistics summarises the complete runs of a shard, for Ridge.Solve.
func (r *Residual) Statistics(ctx context.Context, shard sample.Runs) (embed.Statistics, error) {
	cases := Cases(shard, shard.Complete(shard.Steps))
	if len(cases) == 0 {
		return embed.Statistics{}, nil
	}
	return r.Ridge.Statistics(ctx, r.Inputs.Of(cases), r.paths(cases))
}
