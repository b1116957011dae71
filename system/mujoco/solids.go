//go:build mujoco

package mujoco

// #include "engine.h"
import "C"

import (
	"math"
	"unsafe"

	"example.com/planner/system"
)

// Solids implements system.Posable. A mesh or an ellipsoid is given as its bounding ball.
func (s *Simulator) Solids(state []float64) (solids []system.Solid, err error) {
	m := s.model
	err = s.with(func(w *workspace) C.int {
		copy(w.rows, state)
		status := C.planner_advance(m.mjModel, w.data, s.layout, unsafe.SliceData(s.items), (*C.double)(&w.rows[0]), 1, 0, 0, &w.text[0])
		if status != 0 || math.IsNaN(w.rows[0]) {
			return status
		}
		places, frames := numbers(w.data.geom_xpos, 3*m.ngeom), numbers(w.data.geom_xmat, 9*m.ngeom)
		for id, kind := range unsafe.Slice(m.geom_type, m.ngeom) {
			corners, radius := shape(kind, numbers(m.geom_size, 3*m.ngeom)[3*id:], numbers(m.geom_rbound, m.ngeom)[id])
			for i, corner := range corners {
				for k := range corner {
					row := frames[9*id+3*k:]
					corners[i][k] = places[3*id+k] + row[0]*corner[0] + row[1]*corner[1] + row[2]*corner[2]
				}
			}
			if corners == nil {
				radius = places[3*id+2]
			}
			body := unsafe.Slice(m.geom_bodyid, m.ngeom)[id]
			solids = append(solids, system.Solid{Corners: corners, Radius: radius, Fixed: unsafe.Slice(m.body_weldid, m.nbody)[body] == 0})
		}
		return 0
	})
	return solids, err
}

// shape returns a geom in its own frame.
func shape(kind C.int, size []float64, bound float64) (corners [][3]float64, radius float64) {
	switch kind {
	case C.mjGEOM_PLANE, C.mjGEOM_HFIELD:
		return nil, 0
	case C.mjGEOM_CAPSULE:
		return [][3]float64{{0, 0, -size[1]}, {0, 0, size[1]}}, size[0]
	case C.mjGEOM_BOX:
		for i := range 8 {
			corners = append(corners, [3]float64{size[0] * float64(i&1*2-1), size[1] * float64(i&2-1), size[2] * float64(i&4/2-1)})
		}
		return corners, 0
	case C.mjGEOM_CYLINDER:
		for i := range 12 {
			y, x := math.Sincos(float64(i) * math.Pi / 6)
			corners = append(corners, [3]float64{size[0] * x, size[0] * y, -size[1]}, [3]float64{size[0] * x, size[0] * y, size[1]})
		}
		return corners, 0
	}
	return [][3]float64{{}}, bound
}
