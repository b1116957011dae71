//go:build mujoco

package mujoco

// #include "engine.h"
import "C"

import (
	"cmp"
	"fmt"
	"slices"
	"unsafe"
)

// variables names what a model holds.
type variables struct {
	states   []string // qpos, qvel, act, the points and the touches
	controls []string
	inputs   *catalogue
}

// jointSuffixes holds the endings of a joint's variables, by its type.
var jointSuffixes = map[C.int]struct{ positions, velocities, forces []string }{
	C.mjJNT_HINGE: {[]string{""}, []string{"_rate"}, []string{"_force"}},
	C.mjJNT_SLIDE: {[]string{""}, []string{"_rate"}, []string{"_force"}},
	C.mjJNT_BALL: {
		positions:  []string{"_qw", "_qx", "_qy", "_qz"},
		velocities: []string{"_wx", "_wy", "_wz"},
	},
	C.mjJNT_FREE: {
		positions:  []string{"_x", "_y", "_z", "_qw", "_qx", "_qy", "_qz"},
		velocities: []string{"_vx", "_vy", "_vz", "_wx", "_wy", "_wz"},
	},
}

// wrench is the length of a body's row in xfrc_applied: a force and a torque.
const wrench = 6

var axes = []string{"x", "y", "z"}

func (m model) variables(points, touch []string) variables {
	v := variables{inputs: newCatalogue("input of the model")}
	var rates []string
	for id, kind := range unsafe.Slice(m.jnt_type, m.njnt) {
		name, suffixes := m.jointName(C.int(id)), jointSuffixes[kind]
		for _, force := range suffixed(name, suffixes.forces) {
			v.inputs.add(force, C.INPUT_JOINT, C.int(len(rates)))
		}
		v.states = append(v.states, suffixed(name, suffixes.positions)...)
		rates = append(rates, suffixed(name, suffixes.velocities)...)
	}
	v.states = append(v.states, rates...)
	for id, dynamics := range unsafe.Slice(m.actuator_dyntype, m.nu) {
		name := cmp.Or(m.name(C.mjOBJ_ACTUATOR, C.int(id)), fmt.Sprint("actuator", id))
		v.inputs.add(name+"_noise", C.INPUT_CONTROL, C.int(id))
		v.controls = append(v.controls, name)
		if dynamics != C.mjDYN_NONE {
			v.states = append(v.states, name+"_act")
		}
	}
	for _, point := range points {
		v.states = append(v.states, suffixed(point+"_", axes)...)
	}
	for _, geom := range touch {
		v.states = append(v.states, geom+"_touch")
	}
	for k, name := range v.controls {
		if slices.Contains(v.states, name) { // actuators are often named after their joints
			v.controls[k] += "_ctrl"
		}
	}
	for id := C.int(1); id < C.int(m.nbody); id++ { // 0 is the world
		for k, force := range suffixed(m.bodyName(id)+"_f", axes) {
			v.inputs.add(force, C.INPUT_BODY, wrench*id+C.int(k))
		}
	}
	return v
}

// jointName falls back on the body's name for a free joint, which is the only one that its body has.
func (m model) jointName(id C.int) string {
	fallback := fmt.Sprint("joint", id)
	if unsafe.Slice(m.jnt_type, m.njnt)[id] == C.mjJNT_FREE {
		fallback = m.bodyName(unsafe.Slice(m.jnt_bodyid, m.njnt)[id])
	}
	return cmp.Or(m.name(C.mjOBJ_JOINT, id), fallback)
}

func (m model) bodyName(id C.int) string {
	return cmp.Or(m.name(C.mjOBJ_BODY, id), fmt.Sprint("body", id))
}

func suffixed(name string, suffixes []string) (names []string) {
	for _, suffix := range suffixes {
		names = append(names, name+suffix)
	}
	return names
}
