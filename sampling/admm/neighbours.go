package admm

import (
	"math"
	"slices"
)

// shortlisted is how many vehicles are considered for each place among a vehicle's neighbours.
const shortlisted = 4

// nearest keeps the few vehicles of least distance, in order. Ties go to the one offered first.
type nearest struct {
	vehicles  []int
	distances []float64
}

func (n *nearest) reset() { n.vehicles, n.distances = n.vehicles[:0], n.distances[:0] }

func (n *nearest) offer(vehicle int, distance float64, most int) {
	at := len(n.distances)
	for at > 0 && distance < n.distances[at-1] {
		at--
	}
	if at < most {
		kept := min(len(n.vehicles), most-1)
		n.vehicles = slices.Insert(n.vehicles[:kept], at, vehicle)
		n.distances = slices.Insert(n.distances[:kept], at, distance)
	}
}

// neighbourFinder is a worker's scratch for choosing neighbours.
type neighbourFinder struct{ shortlist, chosen nearest }

// find returns, in the room of dst, a vehicle and then the count others whose tracks come closest to its own.
// They are picked from those that are nearest now.
// Rows of a track have the given width, and their positions begin at first.
func (f *neighbourFinder) find(dst []int, vehicle, count int, tracks [][]float64, width, first int) []int {
	own := tracks[vehicle]
	f.shortlist.reset()
	for other, track := range tracks {
		if other != vehicle {
			f.shortlist.offer(other, closestApproach(own[:width], track, width, first), shortlisted*count)
		}
	}
	f.chosen.reset()
	for _, other := range f.shortlist.vehicles {
		f.chosen.offer(other, closestApproach(own, tracks[other], width, first), count)
	}
	return append(append(dst[:0], vehicle), f.chosen.vehicles...)
}

// closestApproach returns the least squared distance between two tracks, over the steps of a.
func closestApproach(a, b []float64, width, first int) float64 {
	least := math.Inf(1)
	for row := 0; row < len(a); row += width {
		total := 0.0
		for e := row + first; e < row+width; e++ {
			total += (a[e] - b[e]) * (a[e] - b[e])
		}
		if total < least {
			least = total
		}
	}
	return least
}
