// Package naming tells from a column's name what it is for.
package naming

import (
	"slices"
	"strings"
	"unicode"
)

// words splits a name such as JacketTempSP or "time (s)" into lower-case words.
func words(name string) []string {
	var spaced []rune
	previous := ' '
	for _, r := range name {
		if unicode.IsUpper(r) && unicode.IsLower(previous) || unicode.IsDigit(r) != unicode.IsDigit(previous) {
			spaced = append(spaced, ' ')
		}
		spaced = append(spaced, unicode.ToLower(r))
		previous = r
	}
	return strings.FieldsFunc(string(spaced), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
}

// A Role is what a column's name says that it is for.
type Role uint8

const (
	Data Role = iota
	Run
	Step
	Time
	// Done is a flag that ends a run.
	Done
	// Tag and Value are the name of a signal and its reading, in a table with a row for each.
	Tag
	Value
)

// usualNames lists the bookkeeping names of each role, the likeliest first.
var usualNames = map[Role][]string{
	Run: {
		"run", "episode", "trajectory", "traj", "rollout", "trial", "batch", "experiment", "flight", "lap", "demo",
		"ep", "testrun", "simulation", "mission", "recording",
	},
	Step: {"step", "frame", "timestep", "tick", "k"},
	Time: {
		"time", "timestamp", "t", "datetime", "clocktime", "clock", "elapsed", "elapsedtime", "timeelapsed", "simtime",
		"timeboot", "unixtime", "epochtime", "localtime", "timeofday", "sampletime", "headerstamp", "ts", "lastchanged",
		"date", "stamp", "seconds", "zeit", "zeitstempel", "uhrzeit",
	},
	Done: {
		"done", "dones", "terminal", "terminals", "terminated", "terminations", "truncated", "truncations", "timeout",
		"timeouts", "nextdone", "islast", "isterminal",
	},
	Tag:   {"tag", "variable", "signal", "sensor", "channel", "entity", "metric", "field", "point", "name", "key"},
	Value: {"value", "val", "reading", "state"},
}

var (
	counterWords = []string{"id", "index", "idx", "no", "nr", "num", "number", "name", "count", "uuid", "key", "label"}
	unitSeconds  = map[string]float64{
		"ns": 1e-9, "nsec": 1e-9, "nanoseconds": 1e-9, "us": 1e-6, "µs": 1e-6, "usec": 1e-6, "micros": 1e-6,
		"microseconds": 1e-6, "ms": 1e-3, "msec": 1e-3, "millis": 1e-3, "milliseconds": 1e-3, "s": 1, "sec": 1,
		"secs": 1, "seconds": 1, "min": 60, "minutes": 60, "h": 3600, "hr": 3600, "hours": 3600, "days": 86400,
	}
)

// UnitSeconds returns the length of the unit that ends a name such as time_ms, or 0.
func UnitSeconds(name string) float64 {
	parts := append([]string{""}, words(name)...)
	return unitSeconds[parts[len(parts)-1]]
}

// SaysDegrees reports whether a name gives degrees as its unit.
func SaysDegrees(name string) bool {
	return strings.Contains(name, "°") || HasWord(name, []string{"deg", "degree", "degrees"})
}

// Rank returns a name's place among the usual names of a role, or -1. Only the canonical name has place 0.
func Rank(name string, r Role) int {
	if strings.EqualFold(strings.TrimSpace(name), usualNames[r][0]) {
		return 0
	}
	parts := words(name)
	if n := len(parts); n > 1 && isSuffix(parts[n-1], r) {
		parts = parts[:n-1]
	}
	at := slices.Index(usualNames[r], strings.Join(parts, ""))
	if at < 0 || isSymbol(name, parts) {
		return -1
	}
	return at + 1
}

// isSuffix reports whether a last word leaves a name's role as it is: a unit after a time, and otherwise one like id.
func isSuffix(word string, r Role) bool {
	if r == Time {
		return unitSeconds[word] > 0 || word == "utc"
	}
	return slices.Contains(counterWords, word)
}

// isSymbol recognises a physical quantity such as T, Ts or K, which only its capital tells from a clock.
func isSymbol(name string, parts []string) bool {
	return len(strings.Join(parts, "")) <= 2 && strings.ContainsAny(strings.TrimSpace(name)[:1], "TK")
}

// RoleOf returns the role whose usual names include name, and otherwise Data.
func RoleOf(name string) Role {
	for _, r := range []Role{Run, Step, Time} {
		if Rank(name, r) != -1 {
			return r
		}
	}
	return Data
}

var (
	controlWords = []string{
		"u", "us", "action", "actions", "act", "control", "controls", "ctrl", "input", "inputs", "cmd", "command",
		"commands", "sp", "setpoint", "setpoints", "set", "mv", "steer", "steering", "throttle", "brake", "thrust",
		"pwm", "duty", "valve", "actuator", "actuators",
	}
	StateWords = []string{"x", "xs", "state", "states", "observation", "observations", "obs", "trajectory",
		"trajectories", "output", "outputs", "y"}
)

// HasWord reports whether a name has one of some lower-case words.
func HasWord(name string, among []string) bool {
	return slices.ContainsFunc(words(name), func(word string) bool { return slices.Contains(among, word) })
}

// LooksLikeControl knows the usual words, and the u of ux or u1.
func LooksLikeControl(name string) bool {
	return HasWord(name, controlWords) || len(name) == 2 && (name[0] == 'u' || name[0] == 'U')
}
