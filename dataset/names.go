package dataset

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"example.com/planner/internal/spell"
)

// fold makes names equal that differ only in case, spacing, or how accents are encoded.
func fold(name string) string {
	return norm.NFC.String(strings.ToLower(strings.Join(strings.Fields(name), " ")))
}

func (h *header) index() {
	if h.byName == nil {
		h.byName = map[string][]int{}
		for i, f := range h.fields {
			h.byName[fold(f.name)] = append(h.byName[fold(f.name)], i)
		}
	}
}

// find returns the fields of a name: exact matches if there are any, and otherwise folded ones.
func (h *header) find(name string) []int {
	h.index()
	folded := h.byName[fold(name)]
	if exact := slices.DeleteFunc(slices.Clone(folded), func(i int) bool { return h.fields[i].name != name }); len(exact) > 0 {
		return exact
	}
	return folded
}

// require returns the one readable field of a name.
func (h *header) require(name string) (int, error) {
	switch found := h.find(name); {
	case len(found) == 0:
		return none, h.absentError(name)
	case len(found) > 1:
		return none, &ColumnError{h.path, name, fmt.Sprintf("appears %d times; rename all but one", len(found))}
	case h.fields[found[0]].kind == opaque:
		return none, &ColumnError{h.path, name, fmt.Sprintf("has the type %s; export it as numbers", h.fields[found[0]].typeName)}
	default:
		return found[0], nil
	}
}

func (h *header) absentError(name string) error {
	var names []string
	for _, f := range h.fields {
		if !utf8.ValidString(f.name) && utf8.RuneCountInString(name) < len(name) {
			return &ColumnError{h.path, name, "is missing, and the header is not UTF-8; save the file as UTF-8"}
		}
		if f.name != "" {
			names = append(names, abridge(f.name))
		}
	}
	listed := strings.Join(names[:min(len(names), 12)], ", ")
	if len(names) > 12 {
		listed += ", ..."
	}
	return &ColumnError{h.path, name, fmt.Sprintf("is missing; the nearest is %q. Name one of its columns: %s",
		spell.Nearest(abridge(name), names), strings.ToValidUTF8(listed, "?"))}
}

// splitItem splits name[3] into its list and index.
func splitItem(name string) (list string, item int, ok bool) {
	open := strings.LastIndexByte(name, '[')
	if open < 0 || !strings.HasSuffix(name, "]") {
		return "", 0, false
	}
	item, err := strconv.Atoi(name[open+1 : len(name)-1])
	return name[:open], item, err == nil && item >= 0
}

func itemName(list string, item int) string { return fmt.Sprintf("%s[%d]", list, item) }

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

// A role is what a column's name says that it is for.
type role uint8

const (
	roleData role = iota
	roleRun
	roleStep
	roleTime
)

// usualNames lists the bookkeeping names of each role, the likeliest first.
var usualNames = map[role][]string{
	roleRun:  {"run", "episode", "trajectory", "traj", "rollout", "trial", "batch", "experiment", "flight", "lap", "demo", "ep"},
	roleStep: {"step", "frame", "timestep", "tick", "k"},
	roleTime: {"time", "timestamp", "t", "datetime", "clocktime", "clock", "elapsed", "elapsedtime", "date", "stamp", "seconds", "zeit"},
}

var (
	counterWords = []string{"id", "index", "idx", "no", "nr", "num", "number", "name", "count"}
	unitWords    = []string{"s", "sec", "secs", "seconds", "ms", "us", "ns", "min", "minutes", "h", "hours", "utc"}
)

// rank returns a name's place among the usual names of a role, or none.
func rank(name string, r role) int {
	parts, suffixes := words(name), counterWords
	if r == roleTime {
		suffixes = unitWords
	}
	if n := len(parts); n > 1 && slices.Contains(suffixes, parts[n-1]) {
		parts = parts[:n-1]
	}
	return slices.Index(usualNames[r], strings.Join(parts, ""))
}

func roleOf(name string) role {
	for _, r := range []role{roleRun, roleStep, roleTime} {
		if rank(name, r) != none {
			return r
		}
	}
	return roleData
}

// guess returns the name of the field that best fits a role, or "". Names in taken are data.
func (h *header) guess(r role, taken []string) string {
	best, bestRank := "", 0
	for _, f := range h.fields {
		at := 2 * rank(f.name, r)
		if fold(f.name) == usualNames[r][0] {
			at = -1 // the canonical name itself
		} else if at < 0 {
			continue
		}
		usable := f.kind != opaque && (f.depth == 0 || f.depth == 1 && r != roleRun)
		if usable && (best == "" || at < bestRank) && !slices.ContainsFunc(taken, func(name string) bool { return fold(name) == fold(f.name) }) {
			best, bestRank = f.name, at
		}
	}
	return best
}

var (
	controlWords = []string{
		"u", "us", "action", "actions", "act", "control", "controls", "ctrl", "input", "inputs", "cmd", "command", "commands",
		"sp", "setpoint", "setpoints", "set", "mv", "steer", "steering", "throttle", "brake", "thrust", "pwm", "duty", "valve",
	}
	stateWords = []string{"x", "xs", "state", "states", "observation", "observations", "obs", "trajectory", "trajectories", "output", "outputs", "y"}
)

func hasWord(name string, among []string) bool {
	return slices.ContainsFunc(words(name), func(word string) bool { return slices.Contains(among, word) })
}

// looksLikeControl knows the usual words, and the u of ux or u1.
func looksLikeControl(name string) bool {
	return hasWord(name, controlWords) || len(name) == 2 && name[0]|0x20 == 'u'
}
