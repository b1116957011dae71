package command

import (
	"math/rand/v2"

	"github.com/spf13/cobra"

	"example.com/planner/cmd/internal/cli"
	"example.com/planner/cmd/internal/lockstep"
	"example.com/planner/internal/rng"
	"example.com/planner/policy/migrate"
)

type actFlags struct {
	policy string
	seed   uint64
}

func init() {
	var f actFlags
	cmd := &cobra.Command{
		Use:   "act",
		Short: "Run a policy: answer each JSON line of states with a line of controls",
		Long: `Run a policy of either kind. Each line on standard input holds one step of any number of runs:

  in:  {"reset": true, "states": [[20.5], [21.0]], "exogenous": [[[4, 1], [3, 1]], [[9, 1], [8, 3]]]}
  out: {"controls": [[0.6], [0.2]], "outside": [false, false]}

"reset" begins new runs, and draws each one's entry of the mixture. exogenous[run][k] holds the signals
k steps ahead, for k from 0 to the policy's preview. "outside" is true where a run has left the support that
the policy was rated on; its controls are still finite and within their limits. A faulty line ends the command.`,
		Example: `  echo '{"reset": true, "states": [[0, 0, 0, 0]]}' | planner act --policy policy.json`,
		RunE:    func(cmd *cobra.Command, _ []string) error { return f.act(cmd) },
	}
	cli.InputFlag(cmd, &f.policy, "policy", "the policy's JSON file")
	cmd.Flags().Uint64Var(&f.seed, "seed", 0, "repeat the draws (default: fresh ones each time, as the risk needs)")
	cli.Require(cmd, "policy")
	root.AddCommand(cmd)
}

func (f *actFlags) act(cmd *cobra.Command) error {
	m, err := migrate.Load(f.policy)
	if err != nil {
		return err
	}
	if !cmd.Flags().Changed("seed") {
		f.seed = rand.Uint64()
	}
	done := make(chan error, 1) // a read of standard input cannot be cancelled, so Ctrl-C must not wait for it
	go func() { done <- lockstep.Serve(m, rng.New(f.seed, "act"), cmd.InOrStdin(), cmd.OutOrStdout()) }()
	select {
	case err := <-done:
		return err
	case <-cmd.Context().Done():
		return cmd.Context().Err()
	}
}
