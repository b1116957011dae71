// Command planner-bench runs the studies and timings that the documentation reports.
package main

import "example.com/planner/cmd/internal/cli"

// root is the command that each file adds its subcommand to, from init.
var root = cli.NewRoot("planner-bench", "Run the studies and timings that the documentation reports",
	"Each subcommand runs one study or timing, and prints a Markdown table.")

func main() { cli.Main(root) }
