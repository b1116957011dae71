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
		status := C.planner_advance(m.mjModel, w.data, s.layout, unsafe.SliceData(s.items),
			(*C.double)(&w.rows[0]), 1, 0, 0, &w.text[0])
		if status != 0 || math.IsNaN(w.rows[0]) {
			return status
		}
		for id := range int(m.ngeom) {
			solids = append(solids, m.solid(w.data, id))
		}
		return 0
	})
	return solids, err
}

// solid returns a geom in the world's frame.
func (m model) solid(data *C.mjData, id int) system.Solid {
	place := numbers(data.geom_xpos, 3*m.ngeom)[3*id:]
	rotation := numbers(data.geom_xmat, 9*m.ngeom)[9*id:]
	size := numbers(m.geom_size, 3*m.ngeom)[3*id:]
	corners, radius := shape(unsafe.Slice(m.geom_type, m.ngeom)[id], size, numbers(m.geom_rbound, m.ngeom)[id])
	for i, corner := range corners {
		for k := range corner {
			row := rotation[3*k:]
			corners[i][k] = place[k] + row[0]*corner[0] + row[1]*corner[1] + row[2]*corner[2]
		}
	}
	if corners == nil { // a floor, at this height
		radius = place[2]
	}
	body := unsafe.Slice(m.geom_bodyid, m.ngeom)[id]
	return system.Solid{Corners: corners, Radius: radius, Fixed: unsafe.Slice(m.body_weldid, m.nbody)[body] == 0}
}

// shape returns a geom in its own frame.
func shape(kind C.int, size []float64, bound float64) (corners [][3]float64, radius float64) {
	switch kind {
	case C.mjGEOM_PLANE, C.mjGEOM_HFIELD:
		return nil, 0
	case C.mjGEOM_CAPSULE:
		return [][3]float64{{0, 0, -size[1]}, {0, 0, size[1]}}, size[0]
	case C.mjGEOM_BOX:
		for _, z := range []float64{-size[2], size[2]} {
			for _, y := range []float64{-size[1], size[1]} {
				corners = append(corners, [3]float64{-size[0], y, z}, [3]float64{size[0], y, z})
			}
		}
		return corners, 0
	case C.mjGEOM_CYLINDER:
		const sides = 12
		for i := range sides {
			sin, cos := math.Sincos(float64(i) * 2 * math.Pi / sides)
			x, y := size[0]*cos, size[0]*sin
			corners = append(corners, [3]float64{x, y, -size[1]}, [3]float64{x, y, size[1]})
		}
		return corners, 0
	}
	return [][3]float64{{}}, bound
}
