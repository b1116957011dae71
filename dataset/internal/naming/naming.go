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
		spaced, previous = append(spaced, unicode.ToLower(r)), r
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
)

// usualNames lists the bookkeeping names of each role, the likeliest first.
var usualNames = map[Role][]string{
	Run:  {"run", "episode", "trajectory", "traj", "rollout", "trial", "batch", "experiment", "flight", "lap", "demo", "ep"},
	Step: {"step", "frame", "timestep", "tick", "k"},
	Time: {"time", "timestamp", "t", "datetime", "clocktime", "clock", "elapsed", "elapsedtime", "date", "stamp", "seconds", "zeit"},
}

var (
	counterWords = []string{"id", "index", "idx", "no", "nr", "num", "number", "name", "count"}
	unitWords    = []string{"s", "sec", "secs", "seconds", "ms", "us", "ns", "min", "minutes", "h", "hours", "utc"}
)

// Rank returns a name's place among the usual names of a role, or -1. The canonical name has place 0, and no other does.
func Rank(name string, r Role) int {
	if strings.EqualFold(strings.TrimSpace(name), usualNames[r][0]) {
		return 0
	}
	parts, suffixes := words(name), counterWords
	if r == Time {
		suffixes = unitWords
	}
	if n := len(parts); n > 1 && slices.Contains(suffixes, parts[n-1]) {
		parts = parts[:n-1]
	}
	if at := slices.Index(usualNames[r], strings.Join(parts, "")); at >= 0 {
		return at + 1
	}
	return -1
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
		"u", "us", "action", "actions", "act", "control", "controls", "ctrl", "input", "inputs", "cmd", "command", "commands",
		"sp", "setpoint", "setpoints", "set", "mv", "steer", "steering", "throttle", "brake", "thrust", "pwm", "duty", "valve",
	}
	StateWords = []string{"x", "xs", "state", "states", "observation", "observations", "obs", "trajectory", "trajectories", "output", "outputs", "y"}
)

// HasWord reports whether a name has one of some lower-case words.
func HasWord(name string, among []string) bool {
	return slices.ContainsFunc(words(name), func(word string) bool { return slices.Contains(among, word) })
}

// LooksLikeControl knows the usual words, and the u of ux or u1.
func LooksLikeControl(name string) bool {
	return HasWord(name, controlWords) || len(name) == 2 && name[0]|0x20 == 'u'
}
