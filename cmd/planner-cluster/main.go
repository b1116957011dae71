// Command planner-cluster is planner's solve, collect and compare, with the work spread over
// the workers of a Temporal service.
package main

import "example.com/planner/cmd/internal/cli"

// root is the command that each file adds its subcommands to, from init.
var root = cli.NewRoot("planner-cluster", "Solve, collect and compare on many machines",
	`Planner-cluster spreads planner's work over workers, and gives the same results.
It needs a Temporal service, and a folder that every machine can read and write.

Try it on one machine:

  temporal server start-dev --ip 127.0.0.1 &
  planner-cluster worker --shared work &
  planner-cluster collect --shared work --system quadrotor --runs 100000 --out runs.arrow
  planner-cluster solve --shared work --data runs.arrow --out policy.json

Temporal's TEMPORAL_* variables and its temporal.toml are read too; flags come first.`)

func main() { cli.Main(root) }
