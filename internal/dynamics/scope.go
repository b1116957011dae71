package dynamics

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"example.com/planner/internal/engine/vexpr"
	"example.com/planner/internal/yamlfile"
)

// scope holds the names that expressions may use, and how their draws vary.
type scope struct {
	g       *vexpr.Graph
	nodes   map[string]node
	axes    vexpr.Axes
	nominal bool
	err     *error // the first fault, shared with children
}

func (m *Model) newScope(g *vexpr.Graph, axes vexpr.Axes) *scope {
	s := &scope{g: g, nodes: map[string]node{}, axes: axes, nominal: m.Nominal, err: new(error)}
	for _, name := range slices.Sorted(maps.Keys(m.Constants)) {
		s.nodes[name] = g.Const(m.Constants[name])
	}
	return s
}

// child returns a scope with names of its own, whose draws also vary along more.
func (s *scope) child(more vexpr.Axes) *scope {
	child := *s
	child.nodes, child.axes = maps.Clone(s.nodes), s.axes|more
	return &child
}

func (s *scope) bind(names []string, values []node) {
	for k, name := range names {
		s.nodes[name] = values[k]
	}
}

func (s *scope) lookUp(names []string) []node {
	values := make([]node, len(names))
	for k, name := range names {
		values[k] = s.nodes[name]
	}
	return values
}

// define adds named expressions, each after those that it uses, and returns them.
func (s *scope) define(section yamlfile.Path, sources map[string]string) map[string]node {
	defined, names := map[string]node{}, slices.Sorted(maps.Keys(sources))
	for _, name := range names {
		s.nodes[name] = s.g.Const(0) // known to the spelling hints from the start
	}
	var visit func(name string, users []string)
	visit = func(name string, users []string) {
		if _, done := defined[name]; done {
			return
		}
		if i := slices.Index(users, name); i >= 0 {
			s.fail(section.To(name).Errorf("is defined by itself: %s uses %s", strings.Join(users[i:], " uses "), name))
			return
		}
		used, _ := vexpr.Names(sources[name]) // parse reports a syntax error
		for _, other := range used {
			if _, here := sources[other]; here {
				visit(other, append(users, name))
			}
		}
		s.nodes[name] = s.parse(section.To(name), sources[name])
		defined[name] = s.nodes[name]
	}
	for _, name := range names {
		visit(name, nil)
	}
	return defined
}

// evaluate returns the expressions of the given names, which it does not add to the scope.
func (s *scope) evaluate(section yamlfile.Path, names []string, sources map[string]string) []node {
	values := make([]node, len(names))
	for k, name := range names {
		values[k] = s.parse(section.To(name), sources[name])
	}
	return values
}

func (s *scope) parse(at yamlfile.Path, src string) node {
	s.g.Stream(at.String())
	for name, d := range distributions {
		s.g.Define(name, d.arity, func(args ...node) node {
			if s.nominal {
				return d.centre(s.g, args)
			}
			return d.draw(source{s.g, s.axes}, args)
		})
		defer s.g.Define(name, 0, nil)
	}
	n, err := s.g.Parse(src, s.nodes)
	if err != nil {
		s.fail(at.Wrap(err))
		return s.g.Const(0)
	}
	return n
}

func (s *scope) fail(err error) { *s.err = cmp.Or(*s.err, err) }
