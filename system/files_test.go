package system_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/planner/system"
)

func TestFilesFollowAModelsIncludesAndAssets(t *testing.T) {
	t.Chdir(t.TempDir())
	const robot = `<?xml version="1.0" encoding="ISO-8859-1"?>
		<mujoco><compiler meshdir="meshes"/><include file="parts/leg.xml"/></mujoco>`
	for path, text := range map[string]string{
		"lab/robot.xml":      robot,
		"lab/parts/leg.xml":  `<mujoco><include file="foot.xml"/><asset><texture fileup="sky.png"/></asset></mujoco>`,
		"lab/parts/foot.xml": `<mujoco><include file="leg.xml"/><asset><mesh file="toe.stl"/></asset></mujoco>`,
		"lab/meshes/toe.stl": "",
		"lab/sky.png":        "",
		"lab/runs.csv":       "",
	} {
		require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o777))
		require.NoError(t, os.WriteFile(path, []byte(text), 0o666))
	}
	parts := []string{"lab/parts/leg.xml", "lab/parts/foot.xml", "lab/meshes/toe.stl", "lab/sky.png"}

	inline := system.Definition{MuJoCo: &system.MuJoCo{XML: robot, Dir: "lab"}}
	assert.ElementsMatch(t, parts, inline.Files())
	inFile := system.Definition{MuJoCo: &system.MuJoCo{File: "robot.xml", Dir: "lab"}}
	assert.ElementsMatch(t, append(parts, "lab/robot.xml"), inFile.Files())
}
