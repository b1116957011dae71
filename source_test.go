package source

import (
	"io/fs"
	"os/exec"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestTheDigestFollowsTheCodeAlone(t *testing.T) {
	with := func(name, text string) string {
		files := fstest.MapFS{"lp/lp.go": {Data: []byte("package lp")}}
		files[name] = &fstest.MapFile{Data: []byte(text)}
		return digest(files)
	}
	plain := with("lp/lp.go", "package lp")
	assert.NotEqual(t, plain, with("lp/lp.go", "package lq"))
	assert.NotEqual(t, plain, with("system/builtin/room.yaml", "states: [x]"))
	assert.Equal(t, plain, with("lp/lp_test.go", "package lp"))
	assert.Equal(t, plain, with("lp/lp.go~", "package lq"))
}

func TestTheTreeHoldsAllThatAWorkerRuns(t *testing.T) {
	out, err := exec.Command("go", "list", "-deps", "./cluster").Output()
	require.NoError(t, err)
	require.Contains(t, string(out), "example.com/planner/lp")
	for _, dependency := range strings.Fields(string(out)) {
		if folder, ours := strings.CutPrefix(dependency, "example.com/planner/"); ours {
			_, err := fs.Stat(tree, folder)
			assert.NoError(t, err, "embed %s in source.go", folder)
		}
	}
}
