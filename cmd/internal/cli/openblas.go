package cli

import "example.com/planner/internal/linalg"

func init() { linalg.TakeOver() }
