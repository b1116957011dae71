package policy

import (
	_ "embed"
	"fmt"
	"io"
	"strconv"
	"strings"
)

// frame is the part of the C that is the same for every policy. Words between @ signs are filled in.
//
//go:embed frame.c.txt
var frame string

// WriteC writes the policy as one file of C99 that needs only libm, allocates nothing and has no global state.
// Its opening comment documents its three functions.
func (m *Mixed) WriteC(w io.Writer) error {
	if err := m.Validate(); err != nil {
		return err
	}
	var laws, entries strings.Builder
	programs, memory := m.Programs(), 1 // C has no empty arrays
	for i, l := range programs {
		if weight := m.Mixture[i].Weight; weight > 0 {
			l.printC(&laws, i)
			fmt.Fprintf(&entries, "    {%s, law_%d},\n", literal(weight), i)
			memory = max(memory, len(l.Next))
		}
	}
	_, err := strings.NewReplacer(
		"@STATE_NAMES@", commented(m.States...),
		"@CONTROL_NAMES@", commented(m.Controls...),
		"@EXOGENOUS_NAMES@", commented(m.Exogenous[:programs[0].Exogenous]...),
		"@STATES@", strconv.Itoa(len(m.States)),
		"@CONTROLS@", strconv.Itoa(len(m.Controls)),
		"@EXOGENOUS@", strconv.Itoa(programs[0].Exogenous),
		"@PREVIEW@", strconv.Itoa(programs[0].Preview),
		"@HORIZON@", strconv.Itoa(m.Horizon()),
		"@ONGOING@", strconv.Itoa(int(truth(m.Ongoing))),
		"@MEMORY@", strconv.Itoa(memory),
		"@LAWS@", laws.String(),
		"@ENTRIES@", entries.String(),
	).WriteString(w, frame)
	return err
}

// commentEscaper keeps a user's text from ending a comment, opening one, or forming a trigraph.
var commentEscaper = strings.NewReplacer("/", `\x2f`, "?", `\x3f`)

// commented returns names as they may stand in a comment.
func commented(names ...string) string {
	if len(names) == 0 {
		return "none"
	}
	quoted := make([]string, len(names))
	for i, name := range names {
		quoted[i] = commentEscaper.Replace(strconv.QuoteToASCII(name))
	}
	return strings.Join(quoted, ", ")
}
