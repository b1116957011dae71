package table

import (
	"math"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"example.com/planner/dataset/internal/naming"
	"example.com/planner/dataset/internal/phrase"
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
	if exact := slices.DeleteFunc(slices.Clone(folded), func(i int) bool { return h.Fields[i].Name != name }); len(exact) > 0 {
		return exact
	}
	return folded
}

// Require returns the one readable field of a name.
func (h *Header) Require(name string) (int, error) {
	switch found := h.Find(name); {
	case len(found) == 0:
		return None, h.AbsentError(name)
	case len(found) > 1:
		return None, ColumnErrorf(h.Path, name, "appears %d times; rename all but one", len(found))
	case h.Fields[found[0]].Kind == Opaque:
		return None, ColumnErrorf(h.Path, name, "has the type %s; export it as numbers", h.Fields[found[0]].TypeName)
	default:
		return found[0], nil
	}
}

// AbsentError reports that no field has a name, and suggests the nearest.
func (h *Header) AbsentError(name string) error {
	var names []string
	for _, f := range h.Fields {
		if !utf8.ValidString(f.Name) && utf8.RuneCountInString(name) < len(name) {
			return ColumnErrorf(h.Path, name, "is missing, and the header is not UTF-8; save the file as UTF-8")
		}
		if f.Name != "" {
			names = append(names, phrase.Abridge(f.Name))
		}
	}
	listed := strings.Join(names[:min(len(names), 12)], ", ")
	if len(names) > 12 {
		listed += ", ..."
	}
	return ColumnErrorf(h.Path, name, "is missing; the nearest is %q. Name one of its columns: %s",
		spell.Nearest(phrase.Abridge(name), names), strings.ToValidUTF8(listed, "?"))
}

// Guess returns the name of the field that best fits a role, or "". Names in taken are data.
func (h *Header) Guess(r naming.Role, taken []string) string {
	best, bestRank := "", math.MaxInt
	for _, f := range h.Fields {
		rank, usable := naming.Rank(f.Name, r), f.Kind != Opaque && (f.Depth == 0 || f.Depth == 1 && r != naming.Run)
		if usable && 0 <= rank && rank < bestRank && !slices.ContainsFunc(taken, func(name string) bool { return Fold(name) == Fold(f.Name) }) {
			best, bestRank = f.Name, rank
		}
	}
	return best
}
