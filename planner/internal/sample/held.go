package sample

import "example.com/planner/trajectory"

// Held is the runs that a survey keeps in memory, in its order and with their copies.
type Held struct {
	set *trajectory.Set
	// places, unless nil, says where in the set each run is.
	places []int
}

// Hold keeps a set.
func Hold(set *trajectory.Set) Held { return Held{set: set} }

// Runs returns the runs, which may take a copy.
func (h Held) Runs() *trajectory.Set {
	if h.places == nil {
		return h.set
	}
	return h.set.Select(h.places)
}

// Steps returns the Steps of the runs.
func (h Held) Steps() int { return h.set.Steps }

// Within returns the same runs as places in a selection of them, so that no value is in memory twice.
// They stay as they are if the selection lacks some, or their IDs do not tell them apart.
func (h Held) Within(selection *trajectory.Set) Held {
	placeOf := make(map[trajectory.ID]int, selection.Len())
	for place, id := range selection.IDs {
		placeOf[id] = place
	}
	ids := h.Runs().IDs
	if len(placeOf) < len(ids) {
		return h
	}
	places := make([]int, len(ids))
	for run, id := range ids {
		places[run] = placeOf[id]
	}
	return Held{selection, places}
}
