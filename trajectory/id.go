package trajectory

import (
	"cmp"
	"strconv"
)

// ID names a run, by an integer or a string.
type ID struct {
	text   string
	number int64
	isText bool
}

// IntID returns the ID of a numbered run.
func IntID(n int64) ID { return ID{number: n} }

// TextID returns the ID of a named run.
func TextID(s string) ID { return ID{text: s, isText: true} }

// IsText reports whether the ID is a name.
func (id ID) IsText() bool { return id.isText }

// Value returns the ID as an int64 or a string.
func (id ID) Value() any {
	if id.isText {
		return id.text
	}
	return id.number
}

func (id ID) String() string {
	if id.isText {
		return id.text
	}
	return strconv.FormatInt(id.number, 10)
}

// Compare orders numbered runs by value and named runs by their bytes.
func (id ID) Compare(other ID) int {
	if !id.isText && !other.isText {
		return cmp.Compare(id.number, other.number)
	}
	return cmp.Or(cmp.Compare(id.text, other.text), cmp.Compare(id.number, other.number))
}
