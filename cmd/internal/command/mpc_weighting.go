package command

import (
	"github.com/spf13/cobra"

	"example.com/planner/cmd/internal/cli"
	"example.com/planner/sampling"
)

var costScales = map[string]sampling.Scale{
	"range": sampling.ByRange, "elite": sampling.ByElite, "none": sampling.Unscaled,
}

// weighting applies the flags that belong to a weighting, and refuses those that it would ignore.
func (f *mpcFlags) weighting(cmd *cobra.Command, w sampling.Weighting) (sampling.Weighting, error) {
	scale, known := costScales[f.scale]
	if f.scale != "" && !known {
		return nil, cli.Usagef("--scale is %q; choose elite, range or none", f.scale)
	}
	unused := map[string]bool{}
	shapeFlags := []string{"temperature", "elite", "r", "sharpness", "sloped", "scale"}
	for _, name := range shapeFlags {
		unused[name] = cmd.Flags().Changed(name)
	}
	if t, ok := w.(sampling.Tsallis); ok && unused["temperature"] {
		w = sampling.DeformedExponential{R: t.R, Scale: sampling.ByElite}
	}
	switch s := w.(type) {
	case sampling.Exponential:
		w = sampling.Exponential{
			Temperature: take(unused, "temperature", f.temperature, s.Temperature),
			Scale:       take(unused, "scale", scale, s.Scale),
		}
	case sampling.Elite:
		w = sampling.Elite{Fraction: take(unused, "elite", f.elite, s.Fraction)}
	case sampling.SoftElite:
		w = sampling.SoftElite{
			Fraction:  take(unused, "elite", f.elite, s.Fraction),
			Sharpness: take(unused, "sharpness", f.sharpness, s.Sharpness),
			Sloped:    take(unused, "sloped", f.sloped, s.Sloped),
			Scale:     take(unused, "scale", scale, s.Scale),
		}
	case sampling.Tsallis:
		w = sampling.Tsallis{
			Fraction: take(unused, "elite", f.elite, s.Fraction),
			R:        take(unused, "r", f.r, s.R),
		}
	case sampling.DeformedExponential:
		w = sampling.DeformedExponential{
			Temperature: take(unused, "temperature", f.temperature, 0),
			R:           take(unused, "r", f.r, s.R),
			Scale:       take(unused, "scale", scale, s.Scale),
		}
	}
	for _, name := range shapeFlags {
		if unused[name] {
			return nil, cli.Usagef("--%s does not apply to these weights of %s; leave it out", name, f.method)
		}
	}
	return w, nil
}

// take returns a flag's value if it was given, and marks it as used.
func take[T any](unused map[string]bool, flag string, given, preset T) T {
	if !unused[flag] {
		return preset
	}
	unused[flag] = false
	return given
}
