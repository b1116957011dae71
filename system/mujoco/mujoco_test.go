//go:build mujoco

package mujoco

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/planner/system"
	"example.com/planner/trajectory"
)

// cart is a mass of 2 on a rail, with a wall at 1.
const cart = `<mujoco><option timestep="0.01"/><worldbody><geom name="wall" type="box" pos="1.2 0 0" size="0.1 1 1"/>` +
	`<body name="cart"><joint name="x" type="slide" axis="1 0 0"/><geom size="0.1" mass="2"/>` +
	`<site name="flag" pos="0 0 1"/></body></worldbody>` +
	`<actuator><motor name="x" joint="x"/></actuator></mujoco>`

func parse(t *testing.T, xml, options, rest string) (*system.System, error) {
	s, err := system.Parse([]byte("mujoco:\n  xml: '" + xml + "'\n  " + options + "\n" + rest))
	if err == nil {
		t.Cleanup(func() { assert.NoError(t, s.Close()) })
	}
	return s, err
}

func open(t *testing.T, name string) *system.System {
	s, err := system.Open(name)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, s.Close()) })
	return s
}

// pushes returns plans of the cart, each of one constant force.
func pushes(steps int, forces ...float64) *trajectory.Set {
	plans := trajectory.NewSet(nil, []string{"x_ctrl"}, len(forces), steps)
	copy(plans.U, slices.Repeat(forces, steps))
	return plans
}

func stateAt(runs *trajectory.Set, t, run int) (state []float64) {
	for k := range runs.StateNames {
		state = append(state, runs.State(t, k)[run])
	}
	return state
}

func TestACartFollowsNewtonAndMeetsTheWall(t *testing.T) {
	s, err := parse(t, cart, "substeps: 10\n  points: [flag]\n  touch: [wall]",
		"start: {x: 0.25}\nconstants: {x_noise: 0.5, x_force: 0.25, cart_fx: 0.25}\ninputs: [x_noise, x_force, cart_fx]")
	require.NoError(t, err)
	assert.Equal(t, []string{"x", "x_rate", "flag_x", "flag_y", "flag_z", "wall_touch"}, s.States)
	runs, err := s.Collect(t.Context(), system.CollectOptions{Plans: pushes(30, 1)})
	require.NoError(t, err)
	assert.Equal(t, []float64{0.25, 0, 0.25, 0, 1, 0}, stateAt(runs, 0, 0))
	x := 0.25 + 0.01*0.01*100*101/2 // 100 semi-implicit Euler steps at an acceleration of 1
	assert.InDeltaSlice(t, []float64{x, 1, x, 0, 1, 0}, stateAt(runs, 10, 0), 1e-12)
	assert.InDeltaSlice(t, []float64{1, 0, 1, 0, 1, 1}, stateAt(runs, 30, 0), 0.01)
}

// The cart coasts 0.02 a substep from 0.905, so it first overlaps the wall after the fifth.
func TestATouchIsOfTheStateThatASubstepLeaves(t *testing.T) {
	for _, integrator := range []string{"Euler", "RK4"} {
		model := strings.Replace(cart, "<option", `<option integrator="`+integrator+`"`, 1)
		for substeps, want := range map[int][]float64{1: {0, 0, 0, 0, 0, 1}, 2: {0, 0, 0, 1}, 5: {0, 0.2}} {
			options := fmt.Sprint("touch: [wall]\n  substeps: ", substeps)
			s, err := parse(t, model, options, "start: {x: 0.905, x_rate: 2}")
			require.NoError(t, err)
			runs, err := s.Collect(t.Context(), system.CollectOptions{Plans: pushes(len(want)-1, 0)})
			require.NoError(t, err)
			for step, touch := range want {
				assert.InDelta(t, touch, runs.State(step, 2)[0], 1e-12, "%s, %s, step %d", integrator, options, step)
			}
		}
	}
}

func TestAStartInContactTouches(t *testing.T) {
	s, err := parse(t, cart, "touch: [wall]", "start: {x: 1.01}")
	require.NoError(t, err)
	runs, err := s.Collect(t.Context(), system.CollectOptions{Plans: pushes(1, 0)})
	require.NoError(t, err)
	assert.Equal(t, []float64{1.01, 0, 1}, stateAt(runs, 0, 0))
}

func TestIncludesMayShareABaseName(t *testing.T) {
	t.Chdir(t.TempDir())
	world, motor, _ := strings.Cut(cart, "<actuator>")
	const includes = `<mujoco><include file="world/inline.xml"/><include file="motor/inline.xml"/></mujoco>`
	for name, text := range map[string]string{
		"world/inline.xml": world + "</mujoco>", "motor/inline.xml": "<mujoco><actuator>" + motor,
		"inline.xml": includes,
	} {
		require.NoError(t, os.MkdirAll(filepath.Dir(name), 0o700))
		require.NoError(t, os.WriteFile(name, []byte(text), 0o600))
	}
	assert.Equal(t, []string{"x_ctrl"}, open(t, "inline.xml").Controls)
	s, err := parse(t, includes, "", "")
	require.NoError(t, err)
	assert.Equal(t, []string{"x_ctrl"}, s.Controls)
}

func TestStateThatARunCannotCarryIsRefused(t *testing.T) {
	if version()[0] == '2' {
		t.Skip("version 2 has no such state")
	}
	for _, actuator := range []string{`general dyntype="user" actdim="2"`, `motor delay="0.02" nsample="3"`} {
		_, err := parse(t, strings.Replace(cart, "motor", actuator, 1), "", "")
		assert.ErrorContains(t, err, "a run cannot carry", actuator)
	}
}

func TestABlowUpFailsItsRunAloneAndWritesNoFile(t *testing.T) {
	t.Chdir(t.TempDir())
	const task = "task: {horizon: 3, cost: {terminal: x}, constraints: [{delta: 0.1, stay: [expr: x < 1]}]}"
	s, err := parse(t, cart, "", task)
	require.NoError(t, err)
	for force, diverged := range map[float64]int{1: 0, 1e13: 1, math.NaN(): 1} {
		tallies, err := s.Rate(t.Context(), s.Task, pushes(3, force, 1), system.Runs{Count: 1})
		require.NoError(t, err)
		assert.Equal(t, []int{diverged, diverged, 0}, []int{tallies[0].Diverged, tallies[0].Failed, tallies[1].Failed}, force)
	}
	sprung := strings.Replace(cart, `type="slide"`, `type="slide" stiffness="1e9"`, 1)
	stiff, err := parse(t, sprung, "substeps: 20", "start: {x: -1}")
	require.NoError(t, err)
	_, err = stiff.Collect(t.Context(), system.CollectOptions{Plans: pushes(3, 0)})
	assert.ErrorContains(t, err, "NaN")
	files, err := os.ReadDir(".")
	require.NoError(t, err)
	assert.Empty(t, files)
}

func TestRunningOutOfRoomIsAnError(t *testing.T) {
	sizes := map[byte][]string{'2': {`njmax="1"`, `nstack="20"`}, '3': {`memory="1K"`, `memory="2K"`}}[version()[0]]
	require.NotEmpty(t, sizes)
	for _, size := range sizes {
		s, err := parse(t, strings.Replace(cart, "<option", "<size "+size+"/><option", 1), "", "start: {x: 1.05}")
		if err == nil {
			_, err = s.Collect(t.Context(), system.CollectOptions{Plans: pushes(3, 0)})
		}
		assert.ErrorContains(t, err, "MuJoCo", size)
	}
}

func TestMistakesAreLocated(t *testing.T) {
	for want, parts := range map[string][3]string{
		`line 3: mujoco.points[0]: unknown site or body "flg"; did you mean "flag"?`: {cart, "points: [flg]"},
		`line 3: mujoco.touch[0]`: {cart, "touch: [flag]"},
		`"cart_fx"`:               {cart, "", "constants: {cart_f: 1}\ninputs: [cart_f]"},
		"[x x_rate]":              {cart, "", "states: [position]"},
		"substeps":                {cart, "substeps: -1"},
		"either as file":          {cart, "file: cart.xml"},
		"cannot load":             {"<mujoco><worldbdy/></mujoco>"},
		"nothing to control":      {"<mujoco/>"},
	} {
		_, err := parse(t, parts[0], parts[1], parts[2])
		assert.ErrorContains(t, err, want)
	}
}

func TestAFileWithAnIncludeIsASystem(t *testing.T) {
	dir := t.TempDir()
	for name, text := range map[string]string{
		"part.xml": `<mujoco><worldbody><body name="box" pos="0 0 2"><freejoint/><geom type="box" size="1 2 3"/>
			<body><joint type="ball" name="neck"/><geom size="1"/>
			<body><joint/><geom size="1"/><site name="s"/></body></body></body></worldbody></mujoco>`,
		"robot.xml": `<mujoco><include file="part.xml"/>
			<actuator><general site="s" dyntype="filter" ctrllimited="true" ctrlrange="-1 2"/></actuator></mujoco>`,
		"robot.yaml": "mujoco: {file: robot.xml}",
	} {
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
	}
	for _, name := range []string{"robot.xml", "robot.yaml"} {
		s := open(t, filepath.Join(dir, name))
		assert.Equal(t, strings.Fields(`box_x box_y box_z box_qw box_qx box_qy box_qz neck_qw neck_qx neck_qy neck_qz joint2
			box_vx box_vy box_vz box_wx box_wy box_wz neck_wx neck_wy neck_wz joint2_rate actuator0_act`), s.States)
		assert.EqualValues(t, [2]float64{-1, 2}, s.Bounds["actuator0"])
		runs, err := s.Collect(t.Context(), system.CollectOptions{Runs: 1, Steps: 1})
		require.NoError(t, err)
		solids, err := s.Simulator.(system.Posable).Solids(stateAt(runs, 0, 0))
		require.NoError(t, err)
		assert.Subset(t, solids[0].Corners, [][3]float64{{1, 2, 5}, {-1, 2, -1}, {1, -2, -1}})
	}
}

func TestRobotsMatchBareStepsOnAnyThreads(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	for name, sizes := range map[string][2]int{"arm": {14, 7}, "ant": {29, 8}, "humanoid": {55, 21}} {
		s := open(t, name)
		require.Len(t, s.Controls, sizes[1])
		calm := map[string]float64{"gusts": 0}
		if name == "arm" {
			calm = map[string]float64{"noise": 0, "load": 0}
		}
		s, err := s.With(calm)
		require.NoError(t, err)
		var sets []*trajectory.Set
		for _, threads := range []int{1, 3} {
			runtime.GOMAXPROCS(threads)
			runs, err := s.Collect(t.Context(), system.CollectOptions{Runs: 70, Steps: 3})
			require.NoError(t, err)
			sets = append(sets, runs)
		}
		assert.Equal(t, sets[0].X, sets[1].X, name)
		state := stateAt(sets[0], 0, 69)
		var drives []float64
		for _, u := range sets[0].Sequence(69) {
			drives = slices.Concat(drives, u, make([]float64, len(s.Inputs)))
		}
		require.NoError(t, s.Simulator.(*Simulator).Bare(state, drives))
		// Only the solver's first guess differs.
		assert.InDeltaSlice(t, state[:sizes[0]], stateAt(sets[0], 3, 69)[:sizes[0]], 0.02, name)
	}
}
