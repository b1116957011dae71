package draft

import (
	"strconv"
	"strings"
	"unicode"

	"go.yaml.in/yaml/v3"
)

// lineWidth is where a draft's lists are broken.
const lineWidth = 110

// running writes a sum as a block of lines, unless a name in it has characters that only quotes can hold.
func running(terms []string) string {
	if sum := strings.Join(terms, " + "); strings.ContainsFunc(sum, func(r rune) bool { return !unicode.IsPrint(r) }) {
		return "  running: " + strconv.Quote(sum)
	}
	return wrap("  running: >-\n    ", terms, " +", "    ", "")
}

// scalar quotes text unless it is a word that YAML reads as itself.
func scalar(text string) string {
	isWord := strings.IndexFunc(text, func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("_./", r)
	}) < 0
	var read any
	if isWord && yaml.Unmarshal([]byte(text), &read) == nil && read == text {
		return text
	}
	return strconv.Quote(text)
}

func list(opening string, names []string) string {
	items := make([]string, len(names))
	for i, name := range names {
		items[i] = scalar(name)
	}
	return wrap(opening, items, ",", "  ", "]")
}

// wrap joins items, breaking lines between them.
func wrap(opening string, items []string, separator, indent, closing string) string {
	var w strings.Builder
	w.WriteString(opening)
	width := len(opening) - strings.LastIndexByte(opening, '\n')
	for i, item := range items {
		switch {
		case i == 0:
		case width+len(item) > lineWidth:
			w.WriteString(separator + "\n" + indent)
			width = len(indent)
		default:
			w.WriteString(separator + " ")
		}
		w.WriteString(item)
		width += len(item) + len(separator) + 1
	}
	return w.String() + closing
}
