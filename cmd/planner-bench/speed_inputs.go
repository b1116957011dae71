package main

import (
	"context"
	"os"
	"strings"
)

// speedInputs holds the command that writes each input, given --out.
var speedInputs = map[string]string{
	"small.arrow":      "collect --system quadrotor --runs 500",
	"runs.arrow":       "collect --system quadrotor --runs 2500",
	"5000.arrow":       "collect --system quadrotor --runs 5000",
	"large.arrow":      "collect --system quadrotor --runs 100000",
	"large.csv":        "collect --system quadrotor --runs 100000",
	"crane.arrow":      "collect --system crane --runs 1000",
	"long.parquet":     "collect --system crane --runs 20000",
	"policy.json":      "solve --data @runs.arrow",
	"fresh.arrow":      "collect --system quadrotor --policy @policy.json --runs 1000",
	"many.arrow":       "collect --system quadrotor --policy @policy.json --runs 100000",
	"steps.arrow":      "collect --system integrator --runs 300",
	"more-steps.arrow": "collect --system integrator --runs 2500",
}

// expand splits a line into words. One that starts with @ becomes the path of a file in the folder,
// and is written first if it is one of speedInputs.
func (s *speedStudy) expand(ctx context.Context, line string) ([]string, error) {
	words := strings.Fields(line)
	for i, word := range words {
		name, isFile := strings.CutPrefix(word, "@")
		if !isFile {
			continue
		}
		words[i] = s.path(name)
		if _, err := os.Stat(words[i]); err == nil || speedInputs[name] == "" {
			continue
		}
		args, err := s.expand(ctx, speedInputs[name])
		if err == nil {
			_, err = s.call(ctx, nil, append(args, "--out", words[i])...)
		}
		if err != nil {
			return nil, err
		}
	}
	return words, nil
}
