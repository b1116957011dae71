//go:build mujoco

package mujoco

// #cgo LDFLAGS: -lmujoco
// #include <stdlib.h>
// #include "engine.h"
import "C"

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"unsafe"

	"example.com/planner/internal/spell"
	"example.com/planner/internal/yamlfile"
	"example.com/planner/problem"
	"example.com/planner/system"
)

// model is a compiled MJCF file.
type model struct{ *mjModel }

type mjModel = C.mjModel // a C type can be embedded only by another name

// message receives an error's text from C.
type message [C.MESSAGE_SIZE]C.char

func (m *message) String() string { return strings.Join(strings.Fields(C.GoString(&m[0])), " ") }

// loading guards MuJoCo's compiler, which keeps global state.
var loading sync.Mutex

func init() { C.planner_silence() }

// inlineName is the file that a model's text stands for. No file that the model includes may have that base name.
const inlineName = "model in the system file"

func load(source *system.MuJoCo) (model, error) {
	if source.File == "" {
		m, err := compile(filepath.Join(source.Dir, inlineName+".xml"), source.XML)
		return m, yamlfile.Path{"mujoco", "xml"}.Wrap(err)
	}
	at, path := yamlfile.Path{"mujoco", "file"}, source.Path()
	if _, err := os.Stat(path); err != nil {
		return model{}, at.Wrap(err)
	}
	m, err := compile(path, "")
	return m, at.Wrap(err)
}

// compile reads the file at path, or else xml in its place.
func compile(path, xml string) (model, error) {
	name, source := C.CString(path), C.CString(xml)
	defer C.free(unsafe.Pointer(name))
	defer C.free(unsafe.Pointer(source))
	loading.Lock()
	defer loading.Unlock()
	var text message
	m := model{C.planner_load(name, source, C.int(len(xml)), &text[0])}
	if m.mjModel == nil {
		return m, fmt.Errorf("MuJoCo %s cannot load the model: %s", version(), &text)
	}
	if m.nq == 0 || m.nu == 0 {
		m.free()
		return model{}, errors.New("the model has nothing to control; give it a joint and an actuator")
	}
	if C.planner_fits_rows(m.mjModel) == 0 {
		m.free()
		return model{}, errors.New("the model has state or controls that a run cannot carry; " +
			"remove its plugins with state, its delays, sleeping, and actuators with several controls or activations")
	}
	return m, nil
}

func version() string { return C.GoString(C.mj_versionString()) }

func (m model) free() { C.mj_deleteModel(m.mjModel) }

// name returns an object's name, or "".
func (m model) name(kind, id C.int) string { return C.GoString(C.mj_id2name(m.mjModel, kind, id)) }

// catalogue holds the things that a definition may ask for by name.
type catalogue struct {
	kind  string
	names []string
	items map[string]C.item
}

func newCatalogue(kind string) *catalogue { return &catalogue{kind: kind, items: map[string]C.item{}} }

// add keeps the first thing of each name.
func (c *catalogue) add(name string, kind, index C.int) {
	if _, taken := c.items[name]; name != "" && !taken {
		c.names = append(c.names, name)
		c.items[name] = C.item{kind: kind, index: index}
	}
}

func (c *catalogue) addAll(m model, kind C.int, count int) *catalogue {
	for id := range C.int(count) {
		c.add(m.name(kind, id), kind, id)
	}
	return c
}

func (c *catalogue) find(names []string, at ...any) (items []C.item, err error) {
	for i, name := range names {
		item, ok := c.items[name]
		if !ok {
			return nil, yamlfile.Path(at).To(i).Wrap(spell.Unknown(c.kind, name, c.names))
		}
		items = append(items, item)
	}
	return items, nil
}

// firstState returns qpos, qvel and act of the model's first keyframe, or else of its rest pose.
func (m model) firstState() []float64 {
	state := make([]float64, m.nq+m.nv+m.na)
	if m.nkey == 0 {
		copy(state, numbers(m.qpos0, m.nq))
		return state
	}
	copy(state, numbers(m.key_qpos, m.nq))
	copy(state[m.nq:], numbers(m.key_qvel, m.nv))
	copy(state[m.nq+m.nv:], numbers(m.key_act, m.na))
	return state
}

// bounds returns the ranges of the limited controls.
func (m model) bounds(controls []string) map[string]problem.Interval {
	bounds, ranges := map[string]problem.Interval{}, numbers(m.actuator_ctrlrange, 2*m.nu)
	for k, limited := range unsafe.Slice((*byte)(unsafe.Pointer(m.actuator_ctrllimited)), m.nu) { // a bool in version 3
		if limited != 0 {
			bounds[controls[k]] = problem.Interval(ranges[2*k:])
		}
	}
	return bounds
}

// numbers takes a count of either version's type.
func numbers[Size ~int32 | ~int64](first *C.mjtNum, count Size) []float64 {
	return unsafe.Slice((*float64)(unsafe.Pointer(first)), count)
}
