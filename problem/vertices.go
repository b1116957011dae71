package problem

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"

	"example.com/planner/internal/yamlfile"
)

// The YAML library takes about a kilobyte for each vertex that it reads or writes.
// So long lists of vertices go around it, and it sees a ticket in the place of each.

// manyVertices is the length from which that pays.
const manyVertices = 64

// cloakroom holds lists of vertices. The ticket of list i is the one vertex {key, i}.
type cloakroom struct {
	// key is random, so that no text has a ticket of its own.
	key   float64
	lists [][][2]float64
}

func newCloakroom() *cloakroom { return &cloakroom{key: rand.Float64()} }

// deposit returns the ticket of a list.
func (c *cloakroom) deposit(vertices [][2]float64) [][2]float64 {
	c.lists = append(c.lists, vertices)
	return c.ticket(len(c.lists) - 1)
}

func (c *cloakroom) ticket(i int) [][2]float64 { return [][2]float64{{c.key, float64(i)}} }

// flowList writes finite vertices as the library would.
func flowList(vertices [][2]float64) string {
	pairs := make([]string, len(vertices))
	for i, v := range vertices {
		pairs[i] = fmt.Sprintf("[%g, %g]", v[0], v[1])
	}
	return "[" + strings.Join(pairs, ", ") + "]"
}

// abridge returns a problem with tickets for its long lists.
func (c *cloakroom) abridge(p *Problem) *Problem {
	short := p.Clone()
	for i := range short.Constraints {
		own := &short.Constraints[i]
		for _, list := range []*[]Region{&own.Avoid, &own.Stay, &own.Reach} {
			*list = slices.Clone(*list)
			for j, r := range *list {
				if r.Polygon != nil && isLong(r.Polygon.Vertices) {
					(*list)[j].Polygon = &Polygon{Axes: r.Polygon.Axes, Vertices: c.deposit(r.Polygon.Vertices)}
				}
			}
		}
	}
	return short
}

func isLong(vertices [][2]float64) bool {
	isEndless := func(v [2]float64) bool { return !finite(v[:]...) }
	return len(vertices) >= manyVertices && !slices.ContainsFunc(vertices, isEndless)
}

// restoreText puts the lists in the places of their tickets.
func (c *cloakroom) restoreText(text string) string {
	var parts []string
	for i, vertices := range c.lists { // they were deposited in the order in which they are written
		before, after, _ := strings.Cut(text, flowList(c.ticket(i)))
		parts, text = append(parts, before, flowList(vertices)), after
	}
	return strings.Join(append(parts, text), "")
}

// nestedList matches the start of a list of lists.
var nestedList = regexp.MustCompile(`\[\s*\[`)

// abridgeText returns a text with tickets for those long lists of pairs that are also JSON.
func (c *cloakroom) abridgeText(data []byte) (short []byte) {
	for {
		at := nestedList.FindIndex(data)
		if at == nil {
			return append(short, data...)
		}
		short, data = append(short, data[:at[0]]...), data[at[0]:]
		length := len(data) - len(bytes.TrimLeft(data, "[],0123456789+-.eE \r\n"))
		list := data[:cmp.Or(bytes.LastIndexByte(data[:length], ']')+1, length)]
		data = data[len(list):]
		if vertices := pairsOf(list); isLong(vertices) {
			list = []byte(flowList(c.deposit(vertices)))
		}
		short = append(short, list...)
	}
}

// pairsOf returns nil unless a text is a list of pairs of numbers, in JSON.
func pairsOf(text []byte) (pairs [][2]float64) {
	var lists [][]float64
	if json.Unmarshal(text, &lists) != nil {
		return nil
	}
	pairs = make([][2]float64, 0, len(lists))
	for _, list := range lists {
		if len(list) != 2 {
			return nil
		}
		pairs = append(pairs, [2]float64(list))
	}
	return pairs
}

// restore gives a problem's polygons their lists, and reports whether each list was a polygon's.
func (c *cloakroom) restore(p *Problem) bool {
	claimed := map[int]bool{}
	_ = p.eachRegion(func(r Region, _ yamlfile.Path) error {
		if r.Polygon != nil && len(r.Polygon.Vertices) == 1 && r.Polygon.Vertices[0][0] == c.key {
			i := int(r.Polygon.Vertices[0][1])
			r.Polygon.Vertices, claimed[i] = slices.Clone(c.lists[i]), true
		}
		return nil
	})
	return len(claimed) == len(c.lists)
}

// parseAbridged returns a text's problem, or nil if it takes the whole text to read it or to name a fault.
func parseAbridged(data []byte) *Problem {
	if len(data) > yamlfile.MaxBytes {
		return nil
	}
	c, p := newCloakroom(), new(Problem)
	if _, err := yamlfile.Decode(c.abridgeText(data), p); err != nil || !c.restore(p) {
		return nil
	}
	p.NameConstraints()
	if p.Validate() != nil {
		return nil
	}
	return p
}
