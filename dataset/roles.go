package dataset

import (
	"fmt"
	"slices"

	"example.com/planner/dataset/internal/naming"
	"example.com/planner/internal/phrase"
)

// Roles is a guess at what each column is for.
type Roles struct {
	States, Controls, Angles, Degrees []string
	// Basis says how the controls were told from the states.
	Basis string
	// LeftOut lists the other columns.
	LeftOut []LeftOut
}

// LeftOut is a column without a role, and the reason.
type LeftOut struct{ Name, Reason string }

// outcomeWords mark columns that describe a run or its log, not the system.
var outcomeWords = []string{
	"index", "idx", "id", "unnamed", "reward", "rewards", "done", "dones", "terminal", "terminals", "terminated",
	"truncated", "timeouts", "success", "next", "cost", "seed",
}

// Roles guesses states and controls from names and from how the values behave.
func (p *Profile) Roles() Roles {
	var roles Roles
	var usable []Column
	for _, c := range p.Columns {
		if reason := p.unusable(c); reason != "" {
			roles.LeftOut = append(roles.LeftOut, LeftOut{c.Name, reason})
		} else {
			usable = append(usable, c)
		}
	}
	isControl := func(Column) bool { return false }
	for _, rule := range p.controlRules(usable) {
		if slices.ContainsFunc(usable, rule.matches) &&
			slices.ContainsFunc(usable, func(c Column) bool { return !rule.matches(c) }) {
			isControl, roles.Basis = rule.matches, rule.basis
			break
		}
	}
	interval := 0.0
	for _, c := range usable {
		if isControl(c) {
			roles.Controls = append(roles.Controls, c.Name)
			interval = max(interval, c.Interval)
		}
	}
	for _, c := range slices.DeleteFunc(usable, isControl) {
		if reason := p.noState(c, interval); reason != "" {
			roles.LeftOut = append(roles.LeftOut, LeftOut{c.Name, reason})
			continue
		}
		roles.States = append(roles.States, c.Name)
		if c.Degrees {
			roles.Degrees = append(roles.Degrees, c.Name)
		} else if c.Wraps {
			roles.Angles = append(roles.Angles, c.Name)
		}
	}
	return roles
}

// noState says why a column is no state of a plant whose controls are logged at some interval, or is empty.
func (p *Profile) noState(c Column, interval float64) string {
	switch {
	case c.MissingAtEnd > 0 && !p.Asynchronous:
		return c.incomplete()
	case c.PerRun:
		return "the same throughout each run"
	case p.Asynchronous && c.Interval > maxGap*interval:
		return "logged far less often than the controls"
	case c.hasWord(setPointWords):
		return "a set-point of an inner controller"
	}
	return ""
}

var (
	actuatorWords = []string{"actuator", "actuators"}
	setPointWords = []string{"setpoint", "setpoints"}
	readingWords  = []string{"observation", "pv", "measured", "actual"}
	driveWords    = []string{"pump", "heater", "heat", "fan", "force", "push", "torque", "voltage", "feed", "dose"}
)

// hasWord looks in the names of the column and of its file.
func (c Column) hasWord(among []string) bool { return naming.HasWord(c.origin+" "+c.Name, among) }

func (p *Profile) unusable(c Column) string {
	switch {
	case c.Missing+c.MissingAtEnd == p.Rows:
		return "empty"
	case c.Constant:
		return "constant"
	case c.Counter || c.isClock || naming.RoleOf(c.Name) != naming.Data || naming.HasWord(c.Name, []string{"timestamp"}):
		return "a counter or a clock"
	case naming.HasWord(c.Name, outcomeWords) && !naming.LooksLikeControl(c.Name) && c.MissingAtEnd < p.Runs:
		return "bookkeeping"
	case c.missingAtStart == p.Runs && c.MissingAtEnd == 0 && !p.Asynchronous:
		return "empty in each run's first row; " + lateControlsCure
	case c.missingAtStart > 0 && !p.Asynchronous || c.Missing > 0 && p.Step == nil && p.Time == nil:
		return c.incomplete()
	}
	return ""
}

func (c Column) incomplete() string {
	return fmt.Sprintf("%s missing, and not all can be interpolated", phrase.Count(c.Missing+c.MissingAtEnd, "value"))
}

type controlRule struct {
	basis   string
	matches func(Column) bool
}

// controlRules are tried in order, until one splits the columns.
func (p *Profile) controlRules(usable []Column) []controlRule {
	return []controlRule{
		{"they are empty in each run's last row", func(c Column) bool { return c.MissingAtEnd == p.Runs && !p.Asynchronous }},
		{"their file holds actuator commands", func(c Column) bool { return naming.HasWord(c.origin, actuatorWords) }},
		{"their names suggest commands or set-points", func(c Column) bool {
			return (naming.LooksLikeControl(c.Name) || naming.LooksLikeControl(c.origin)) &&
				!naming.HasWord(c.Name, readingWords)
		}},
		{"they hold their value over most steps; check this", func(c Column) bool { return c.Held > 0.5 && !c.PerRun }},
		{"their names suggest what drives a plant; check this", func(c Column) bool { return c.hasWord(driveWords) }},
		{"nothing marks a control, so the last column was taken; correct this", func(c Column) bool {
			return c.Name == usable[len(usable)-1].Name
		}},
	}
}
