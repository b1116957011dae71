//go:build mujoco

package main

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"example.com/planner/sampling/mpc"
)

func TestMuJoCoRobotsDoTheirTasksAndNotByStandingStill(t *testing.T) {
	for _, robot := range []string{"arm", "ant", "humanoid"} {
		line := "mpc --method tvi --system " + robot
		succeedsWithAPicture(t, line)
		assert.Zero(t, succeed[mpc.Result](t, line+" --samples 2 --std 0 --unchecked").SuccessRate, robot)
	}
}
