//go:build mujoco

package main

import (
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/planner/sampling/mpc"
)

func TestMuJoCoRobotsDoTheirTasksAndNotByStandingStill(t *testing.T) {
	for _, robot := range []string{"arm", "ant", "humanoid"} {
		line := "mpc --method tvi --system " + robot
		succeedsWithAPicture(t, line)
		assert.Zero(t, succeed[mpc.Result](t, line+" --samples 2 --std 0 --unchecked").SuccessRate, robot)
	}
}

func TestNoOutputReplacesAMuJoCoModel(t *testing.T) {
	t.Chdir(t.TempDir())
	for name, text := range map[string]string{
		"cart.yaml": `{mujoco: {file: cart.xml}, task: {horizon: 2, cost: {terminal: x}}}`,
		"cart.xml":  `<mujoco><include file="body.xml"/><actuator><motor joint="x"/></actuator></mujoco>`,
		"body.xml":  `<mujoco><worldbody><body><joint name="x" type="slide"/><geom size="1"/></body></worldbody></mujoco>`,
	} {
		require.NoError(t, os.WriteFile(name, []byte(text), 0o666))
	}
	assertKept(t, "mpc --system cart.yaml --report cart.xml", "cart.xml")
	assertKept(t, "mpc --system cart.yaml --report body.xml", "body.xml")
}
