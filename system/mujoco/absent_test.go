//go:build !mujoco

package mujoco_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"example.com/planner/system"
)

func TestAPlainBuildSaysHowToGetTheRobots(t *testing.T) {
	for _, name := range []string{"arm", "ant", "humanoid"} {
		_, err := system.Open(name)
		require.ErrorIs(t, err, system.ErrNoMuJoCo)
		require.ErrorContains(t, err, "-tags mujoco")
		require.NotContains(t, err.Error(), "\n")
	}
}
