// Command planner turns logs of a system into the cheapest policy that meets chance constraints.
package main

import (
	"example.com/planner/cmd/internal/cli"
	"example.com/planner/cmd/internal/command"
)

func main() { cli.Main(command.Root()) }
