package system

// Solid is the points within Radius of the convex hull of some corners. A floor has none, and its height as Radius.
type Solid struct {
	Corners [][3]float64
	Radius  float64
	// Fixed says that it is part of the world, and not of what moves.
	Fixed bool
}

// Posable is a Simulator whose states can be drawn.
type Posable interface {
	// Solids returns the shapes that make up the scene at a state.
	Solids(state []float64) ([]Solid, error)
}
