//go:build mujoco

package mujoco

// #include "engine.h"
import "C"

import (
	"cmp"
	"maps"
	"slices"
	"strconv"

	"example.com/planner/internal/yamlfile"
	"example.com/planner/system"
)

func init() { system.RegisterMuJoCo(attach) }

// attach loads a definition's model, and completes the definition from it.
func attach(d *system.Definition) error {
	m, err := load(d.MuJoCo)
	if err != nil {
		return err
	}
	v := m.variables(d.MuJoCo.Points, d.MuJoCo.Touch)
	simulator, err := newSimulator(m, d, v)
	err = cmp.Or(err, checkListed("states", d.States, v.states), checkListed("controls", d.Controls, v.controls))
	if err != nil {
		m.free()
		return err
	}
	bounds := m.bounds(v.controls)
	maps.Copy(bounds, d.Bounds)
	d.Simulator = simulator
	d.States, d.Controls = v.states, v.controls
	d.Bounds = bounds
	d.Start = start(d, v.states, m.firstState())
	return nil
}

func checkListed(key string, listed, actual []string) error {
	if listed == nil || slices.Equal(listed, actual) {
		return nil
	}
	return yamlfile.Path{key}.Errorf("those of the model are %v; list them so, or leave the key out", actual)
}

// start returns the definition's Start, with the model's own value for each state that neither it nor the task gives.
func start(d *system.Definition, states []string, first []float64) map[string]string {
	start := map[string]string{}
	for k, value := range first {
		start[states[k]] = strconv.FormatFloat(value, 'e', -1, 64)
	}
	if d.Task != nil {
		for name := range d.Task.Start {
			delete(start, name)
		}
	}
	maps.Copy(start, d.Start)
	return start
}

func newSimulator(m model, d *system.Definition, v variables) (*Simulator, error) {
	places := newCatalogue("site or body").addAll(m, C.mjOBJ_SITE, int(m.nsite)).addAll(m, C.mjOBJ_BODY, int(m.nbody))
	points, pointsErr := places.find(d.MuJoCo.Points, "mujoco", "points")
	shapes := newCatalogue("geom").addAll(m, C.mjOBJ_GEOM, int(m.ngeom))
	geoms, geomsErr := shapes.find(d.MuJoCo.Touch, "mujoco", "touch")
	inputs, inputsErr := v.inputs.find(d.Inputs, "inputs")
	substeps := max(d.MuJoCo.Substeps, 1)
	return &Simulator{
		model:    m,
		substeps: substeps,
		seconds:  float64(substeps) * float64(m.opt.timestep),
		items:    slices.Concat(points, geoms, inputs),
		layout: C.row_layout{
			width:  C.int(len(v.states) + len(v.controls) + len(inputs)),
			points: C.int(len(points)), touches: C.int(len(geoms)), inputs: C.int(len(inputs)),
		},
	}, cmp.Or(pointsErr, geomsErr, inputsErr)
}
