// Package table is what every format looks like from inside: named fields, and rows that arrive in batches.
package table

import (
	"context"
	"iter"
	"slices"
)

// ProblemKey is the metadata key that holds a problem's YAML.
const ProblemKey = "planner.problem"

// A Table yields its rows as many times as they are asked for.
type Table interface {
	Describe() *Header
	Batches(ctx context.Context, want Request) iter.Seq2[*Batch, error]
}

// A Header describes a table.
type Header struct {
	Path    string
	Format  string
	Bytes   int64
	Fields  []Field
	byName  map[string][]int // by folded name, built by Index
	Problem []byte           // the embedded YAML
	Notes   []string         // what was skipped or assumed on opening
	// HasMembers says that batches name their Member, each of which is a run unless a column names runs.
	HasMembers bool
	// CanSkip says that the table heeds a Request's Skip.
	CanSkip bool
}

func (h *Header) Describe() *Header { return h }

// A Kind is what a field's values are.
type Kind uint8

const (
	Opaque Kind = iota // neither a number nor a name
	Binary             // a name, but no number
	Numeric
	Clock // a date, time or duration, read as seconds
	Textual
)

// IsUnreadable reports whether the values cannot be read as numbers.
func (k Kind) IsUnreadable() bool { return k == Opaque || k == Binary }

// A Field is a column of scalars, or of lists nested Depth deep.
type Field struct {
	Name     string
	Kind     Kind
	TypeName string
	Depth    int
	// Group is set on the columns of a file without a header, which are named group[0], group[1], ...
	Group string
	// Origin is the name of the field's file, where a run has several.
	Origin string
}

// A Request names the fields that a pass needs, by their index in the header: as numbers, and as names.
type Request struct {
	Numbers, Labels []int
	// Strict is how many of the first Numbers must be readable. In the others, text that is no number is missing.
	Strict int
	// Skip is how many of the first batches to leave out unread.
	Skip int
}

// None stands for no index.
const None = -1

// Fields lists the numbers, and then the labels.
func (want Request) Fields() []int { return slices.Concat(want.Numbers, want.Labels) }
