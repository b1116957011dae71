package table

import (
	"math"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"example.com/planner/dataset/internal/naming"
	"example.com/planner/internal/phrase"
	"example.com/planner/internal/spell"
)

// Fold makes names equal that differ only in case, spacing, or how accents are encoded.
func Fold(name string) string {
	return norm.NFC.String(strings.ToLower(strings.Join(strings.Fields(name), " ")))
}

// Index makes Find safe for concurrent use.
func (h *Header) Index() {
	if h.byName == nil {
		h.byName = map[string][]int{}
		for i, f := range h.Fields {
			h.byName[Fold(f.Name)] = append(h.byName[Fold(f.Name)], i)
		}
	}
}

// Find returns the fields of a name: exact matches if there are any, and otherwise folded ones.
func (h *Header) Find(name string) []int {
	h.Index()
	folded := h.byName[Fold(name)]
	exact := slices.DeleteFunc(slices.Clone(folded), func(i int) bool { return h.Fields[i].Name != name })
	if len(exact) > 0 {
		return exact
	}
	return folded
}

// Require returns the one field of a name, which must be readable as numbers.
func (h *Header) Require(name string) (int, error) {
	field, err := h.only(name)
	if err == nil && h.Fields[field].Kind.IsUnreadable() {
		return None, ColumnErrorf(h.Path, name, "has the type %s; export it as numbers", h.Fields[field].TypeName)
	}
	return field, err
}

// RequireLabel is Require for a column that names runs or groups. It returns None for an empty name.
func (h *Header) RequireLabel(name string) (int, error) {
	if name == "" {
		return None, nil
	}
	field, err := h.only(name)
	if err == nil && (h.Fields[field].Kind == Opaque || h.Fields[field].Depth > 0) {
		return None, ColumnErrorf(h.Path, name,
			"does not hold one name in each row; set `columns` to a column of integers or text")
	}
	return field, err
}

func (h *Header) only(name string) (int, error) {
	switch found := h.Find(name); len(found) {
	case 0:
		return None, h.AbsentError(name)
	case 1:
		return found[0], nil
	default:
		return None, ColumnErrorf(h.Path, name, "appears %d times; rename all but one", len(found))
	}
}

// Namesakes returns the full names of the columns that several files of one run have under a name.
func (h *Header) Namesakes(name string) (names []string) {
	for _, f := range h.Fields {
		if f.Origin != "" && Fold(f.Name) == Fold(f.Origin+"."+name) {
			names = append(names, f.Name)
		}
	}
	return names
}

// AbsentError reports that no field has a name, and suggests the nearest.
func (h *Header) AbsentError(name string) error {
	if namesakes := h.Namesakes(name); len(namesakes) > 0 {
		return ColumnErrorf(h.Path, name, "is in several files of one run; name one of %s or, if the files hold "+
			"different runs, give each run a folder", phrase.List(namesakes))
	}
	var names []string
	for _, f := range h.Fields {
		if !utf8.ValidString(f.Name) && utf8.RuneCountInString(name) < len(name) {
			return ColumnErrorf(h.Path, name, "is missing, and the header is not UTF-8; save the file as UTF-8")
		}
		if f.Name != "" {
			names = append(names, phrase.Abridge(f.Name))
		}
	}
	const shown = 12
	listed := strings.Join(names[:min(len(names), shown)], ", ")
	if len(names) > shown {
		listed += ", ..."
	}
	return ColumnErrorf(h.Path, name, "is missing; the nearest is %q. Name one of its columns: %s",
		spell.Nearest(phrase.Abridge(name), names), strings.ToValidUTF8(listed, "?"))
}

// Guess returns the name of the field that best fits a role, or "". The fields that taken names are data.
func (h *Header) Guess(r naming.Role, taken []string) string {
	best, bestRank := "", math.MaxInt
	for i, f := range h.Fields {
		rank := naming.Rank(f.Name, r)
		fits := f.Depth == 0 || f.Depth == 1 && (r == naming.Step || r == naming.Time)
		if 0 <= rank && rank < bestRank && fits && !h.isTaken(i, taken) {
			best, bestRank = f.Name, rank
		}
	}
	return best
}

// Flags returns the names of the fields that usually mark the last row of a run.
func (h *Header) Flags(taken []string) (names []string) {
	for i, f := range h.Fields {
		if naming.Rank(f.Name, naming.Done) >= 0 && f.Kind == Numeric && f.Depth == 0 && !h.isTaken(i, taken) {
			names = append(names, f.Name)
		}
	}
	return names
}

func (h *Header) isTaken(field int, taken []string) bool {
	return slices.ContainsFunc(taken, func(name string) bool { return slices.Contains(h.Find(name), field) })
}
