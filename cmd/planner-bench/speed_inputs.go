package main

import (
	"context"
	"fmt"
	"os"
	"strings"
)

// speedInputs holds the command that writes each input, given --out.
var speedInputs = map[string]string{
	"runs.arrow":       "collect --system quadrotor --runs 2500",
	"large.csv":        "collect --system quadrotor --runs 100000",
	"long.parquet":     "collect --system crane --runs 20000",
	"policy.json":      "solve --data @runs.arrow",
	"many.arrow":       "collect --system quadrotor --policy @policy.json --runs 100000",
	"steps.arrow":      "collect --system integrator --runs 300",
	"more-steps.arrow": "collect --system integrator --runs 2500",
	"law.json":         "solve --loop closed --data @more-steps.arrow",
	"train.csv":        "collect --system @circuit.yaml --runs 1",
	"test.csv":         "collect --system @circuit.yaml --runs 1 --seed 1",
}

// speedTexts holds the inputs that are written as they are.
var speedTexts = map[string]string{
	"25-starts.csv":   gridOfStarts(5),
	"2500-starts.csv": gridOfStarts(50),
	"regulate.yaml":   "{states: [x1, x2], controls: [u], horizon: 12, cost: {running: x1^2 + x2^2 + u^2}}",
	"y.yaml":          "{states: [y], controls: [u]}",
	// A filter, a saturation and another filter, of which only the ends are logged.
	"circuit.yaml": `{states: [y, inner], hidden: [inner], controls: [u],
next: {inner: 0.8*inner + 0.4*u, y: "0.7*y + 0.3*tanh(inner) + normal(0, 0.005)"},
logging: {controls: {u: "normal(0, 1)"}}, task: {horizon: 50000, cost: {running: u^2}}}`,
}

// gridOfStarts returns a table of side² starts of the double integrator, over its safe box.
func gridOfStarts(side int) string {
	at := func(k int) float64 { return 2*float64(k)/float64(side-1) - 1 }
	text := []byte("x1,x2\n")
	for i := range side * side {
		text = fmt.Appendf(text, "%g,%g\n", at(i/side), at(i%side))
	}
	return string(text)
}

// expand splits a line into words. One that starts with @ becomes the path of a file in the folder.
func (s *speedStudy) expand(ctx context.Context, line string) ([]string, error) {
	words := strings.Fields(line)
	for i, word := range words {
		name, isFile := strings.CutPrefix(word, "@")
		if !isFile {
			continue
		}
		words[i] = s.path(name)
		if err := s.provide(ctx, name); err != nil {
			return nil, err
		}
	}
	return words, nil
}

// provide writes a file if it is an input that is not there yet.
func (s *speedStudy) provide(ctx context.Context, name string) error {
	if _, err := os.Stat(s.path(name)); err == nil {
		return nil
	}
	if text, isText := speedTexts[name]; isText {
		_, err := s.write(name, text)
		return err
	}
	if speedInputs[name] == "" {
		return nil
	}
	args, err := s.expand(ctx, speedInputs[name])
	if err == nil {
		_, err = s.call(ctx, nil, append(args, "--out", s.path(name))...)
	}
	return err
}
