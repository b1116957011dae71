package vexpr

import "slices"

// task is one entry of a schedule: compute a node, or start the guarded part of a When, which ends at the When itself.
type task struct {
	node  Node
	opens bool
}

// scheduler orders the nodes under some roots, depth first, so that each tends to follow one of its arguments.
type scheduler struct {
	g      *Graph
	given  func(Node) bool // computed elsewhere
	height []int32
	guard  []Node // the innermost When whose body holds every use of a node
	used   []bool // whether guard is set
	placed []bool
	tasks  []task
}

func (g *Graph) schedule(roots []Node, given func(Node) bool) []task {
	s := &scheduler{
		g: g, given: given,
		height: perNode[int32](g), guard: perNode[Node](g), used: perNode[bool](g), placed: perNode[bool](g),
	}
	order, seen := make([]Node, 0, len(g.nodes)), perNode[bool](g)
	for _, root := range roots {
		s.used[root.id] = true
		g.walk(root, seen, s.children, func(n Node) {
			order = append(order, n)
			for _, child := range s.children(n) {
				s.height[n.id] = max(s.height[n.id], s.height[child.id]+1)
			}
		})
	}
	for _, n := range slices.Backward(order) {
		s.guardChildren(n)
	}
	s.tasks = make([]task, 0, len(order))
	for _, root := range roots {
		s.place(root)
	}
	return s.tasks
}

func (s *scheduler) children(n Node) []Node {
	if s.given(n) {
		return nil
	}
	return s.g.args(n)
}

func (s *scheduler) guardChildren(n Node) {
	for i, child := range s.children(n) {
		guard := s.guard[n.id]
		if s.g.at(n).kind == kindWhen && i == 1 {
			guard = n
		}
		for s.used[child.id] && !s.within(s.guard[child.id], guard) {
			guard = s.guard[guard.id]
		}
		s.guard[child.id], s.used[child.id] = guard, true
	}
}

// within reports whether the guard inner is outer or lies in its body. The zero Node guards everything.
func (s *scheduler) within(inner, outer Node) bool {
	for inner != outer && inner != (Node{}) {
		inner = s.guard[inner.id]
	}
	return inner == outer
}

func (s *scheduler) place(n Node) {
	if s.placed[n.id] || s.given(n) {
		return
	}
	s.placed[n.id] = true
	args := append(make([]Node, 0, 3), s.g.args(n)...)
	if s.g.at(n).kind == kindWhen {
		s.placeShared(args[1], n, map[Node]bool{})
		s.place(args[0])
		s.tasks = append(s.tasks, task{n, true})
	}
	slices.SortStableFunc(args, func(a, b Node) int { return int(s.height[b.id] - s.height[a.id]) })
	for _, arg := range args {
		s.place(arg)
	}
	s.tasks = append(s.tasks, task{node: n})
}

// placeShared places what the body of a When shares with the code outside it.
func (s *scheduler) placeShared(n, when Node, seen map[Node]bool) {
	if seen[n] {
		return
	}
	seen[n] = true
	if !s.within(s.guard[n.id], when) {
		s.place(n)
		return
	}
	for _, child := range s.children(n) {
		s.placeShared(child, when, seen)
	}
}
