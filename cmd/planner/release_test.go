package main

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/planner/policy"
	"example.com/planner/system"
)

// inFirstRelease moves to a copy of files that the first release wrote, from 120 runs of system.yaml.
func inFirstRelease(t *testing.T) {
	folder := t.TempDir()
	require.NoError(t, os.CopyFS(folder, os.DirFS(filepath.Join("testdata", "release1"))))
	t.Chdir(folder)
}

func TestLogsAndProblemsOfTheFirstReleaseStillPlan(t *testing.T) {
	inFirstRelease(t)
	embedded := succeed[policy.Mixed](t, "solve --data runs.arrow --out policy.json")
	assert.Equal(t, embedded, succeed[policy.Mixed](t, "solve --data runs.parquet"))
	assert.Less(t, succeed[system.Evaluation](t, "evaluate --policy policy.json --system system.yaml").Risk, 0.2)

	drafted := succeed[policy.Mixed](t, "solve --data runs.csv --problem draft.yaml")
	assert.Equal(t, drafted, succeed[policy.Mixed](t, "solve --data runs.arrow --problem draft.yaml"))
	assert.Equal(t, "the logged starts", drafted.From)
}

func TestAModelOfTheFirstReleaseKeepsItsOptions(t *testing.T) {
	inFirstRelease(t)
	loaded := succeed[policy.Mixed](t, "solve --model auto.model --save-model again.model --out policy.json")
	assert.Equal(t, 0.9, loaded.Confidence)
	assert.Less(t, succeed[system.Evaluation](t, "evaluate --policy policy.json --system system.yaml").Risk, 0.2)
	assert.InEpsilon(t, 0.43953, loaded.Cost, 0.03, "what that release found")
	assert.Equal(t, loaded, succeed[policy.Mixed](t, "solve --model again.model"))
	assert.Equal(t, 2, succeed[policy.Mixed](t, "dp --model auto.model --rounds 3").Steps)
}

func TestADirectModelOfTheFirstReleaseGivesTheSamePolicy(t *testing.T) {
	inFirstRelease(t)
	loaded := succeed[policy.Mixed](t, "solve --model direct.model")
	assert.InEpsilon(t, 0.4502780462864633, loaded.Cost, 1e-6)
	require.Len(t, loaded.Mixture, 2)
	assert.Equal(t, []any{int64(14), int64(11)}, []any{loaded.Mixture[0].Candidate, loaded.Mixture[1].Candidate})
}
