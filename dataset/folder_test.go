package dataset

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/planner/problem"
)

// twoRuns is what every layout in these tests holds: X, then U.
const twoRuns = "[0 10 5 5 1 11 5 5 2 12 5 5] [1 3 2 4]"

// readFiles writes files into a folder, and returns the values of its runs, or else the error, and the notes.
func readFiles(t *testing.T, s Schema, files map[string]string) (values, notes string) {
	root := t.TempDir()
	for name, text := range files {
		if target, isLink := strings.CutPrefix(text, "-> "); isLink {
			require.NoError(t, os.MkdirAll(filepath.Dir(filepath.Join(root, name)), 0o755))
			require.NoError(t, os.Symlink(target, filepath.Join(root, name)))
		} else {
			savedIn(t, root, name, text)
		}
	}
	got, said, err := read(t, filepath.Join(root, "log"), s)
	if err != nil {
		return err.Error(), ""
	}
	return fmt.Sprint(got.X, got.U), strings.Join(said, "\n")
}

const (
	firstRun  = head + "0,0,0,5,1\n0,1,1,5,2\n0,2,2,5,\n"
	secondRun = head + "1,0,10,5,3\n1,1,11,5,4\n1,2,12,5,\n"
)

func TestEveryFileOfAFolderIsReadOrNamed(t *testing.T) {
	for name, c := range map[string]struct {
		files map[string]string
		note  string
	}{
		"other columns": {files: map[string]string{
			"log/a.csv": firstRun, "log/b.csv": "ux,battery,vx,px,step,run\n3,9,5,10,0,1\n" +
				"4,9,5,11,1,1\n,9,5,12,2,1\n"}},
		"another suffix": {files: map[string]string{"log/a.csv": firstRun, "log/b.log": secondRun}},
		"a linked folder": {note: "again", files: map[string]string{
			"log/a.csv": firstRun, "june/b.csv": secondRun, "log/june": "-> ../june", "log/june2/again": "-> .."}},
		"files that are no logs": {note: `a.csv.bak", ".*notes.txt"`, files: map[string]string{
			"log/a.csv": firstRun, "log/b.csv": secondRun,
			"log/a.csv.bak": firstRun, "log/notes.txt": "Rig 2, cold.\n"}},
		"partitions": {files: map[string]string{
			"log/run=0/vx=5/a.csv": "step,px,ux\n2,2,\n", "log/run=0/vx=5/b.csv": "step,px,ux\n0,0,1\n1,1,2\n",
			"log/run=1/vx=5/a.csv": "step,px,ux\n0,10,3\n1,11,4\n2,12,\n"}},
		"a run that goes on in the next file": {files: map[string]string{
			"log/9.csv":  "run,px,vx,ux\n0,0,5,1\n0,1,5,2\n0,2,5,\n1,10,5,3\n",
			"log/10.csv": "run,px,vx,ux\n1,11,5,4\n1,12,5,\n"}},
		"tags in a file for each run": {files: map[string]string{
			"log/a.csv": "time,tag,value\n0,px,0\n1,px,1\n2,px,2\n0,vx,5\n1,vx,5\n2,vx,5\n0,ux,1\n1,ux,2\n",
			"log/b.csv": "time,tag,value\n0,px,10\n1,px,11\n2,px,12\n0,vx,5\n1,vx,5\n2,vx,5\n0,ux,3\n1,ux,4\n"}},
		"runs numbered afresh": {note: "named after its file", files: map[string]string{
			"log/a.csv": firstRun, "log/b.csv": strings.ReplaceAll(secondRun, "\n1,", "\n0,")}},
		"columns in separate files": {note: `no column of "power"`, files: map[string]string{
			"log/power.csv": "run,step,volts\n0,0,9\n", "log/input.csv": "run,step,ux\n1,0,3\n1,1,4\n0,0,1\n0,1,2\n",
			"log/state.csv": "run,step,px,vx\n0,0,0,5\n0,1,1,5\n0,2,2,5\n1,0,10,5\n1,1,11,5\n1,2,12,5\n"}},
	} {
		values, notes := readFiles(t, cart, c.files)
		assert.Equal(t, twoRuns, values, name)
		assert.Regexp(t, c.note, notes, name)
	}
}

func TestFilesOfSeveralRunsAreNotTakenForOne(t *testing.T) {
	fault, _ := readFiles(t, cart, map[string]string{
		"log/a_state.csv": "px,vx\n0,0\n1,1\n", "log/a_input.csv": "ux\n1\n",
		"log/b_state.csv": "px,vx\n5,5\n6,6\n", "log/b_input.csv": "ux\n2\n"})
	assert.Contains(t, fault, `name one of "a_state.px", "b_state.px" or, if the files hold different runs`)
	fault, _ = readFiles(t, cart, map[string]string{"log/a.csv": "px,vx,ux\n0,0,0\n1,1,\n", "log/b.csv": firstRun})
	assert.Contains(t, fault, `b.csv: column "run" names runs, and the first file lacks it`)
}

func TestTopicsAreNotMatchedByTheirOwnCounters(t *testing.T) {
	fault, _ := readFiles(t, cart, map[string]string{
		"log/input.csv": "step,time,ux\n0,0,1\n1,3,1\n2,6,1\n",
		"log/state.csv": "step,time,px,vx\n0,0,0,0\n1,1,0,0\n2,2,0,0\n"})
	assert.Contains(t, fault, "set `resample` to match the files by time")
}

func TestTopicsAtTheirOwnRates(t *testing.T) {
	files, s := map[string]string{}, cart
	for run := range 2 {
		odometry := "timestamp,px,vx\n"
		for tenth := range 21 {
			odometry += fmt.Sprintf("%d,%v,5\n", 7e6+tenth*1e5, float64(100*run+tenth)/10)
		}
		prefix := fmt.Sprintf("log/%d/flight%[1]d_", run)
		files[prefix+"odometry.csv"] = odometry
		files[prefix+"command.csv"] = fmt.Sprintf("timestamp,ux\n6990000,%d\n8000900,%d\n", 1+2*run, 2+2*run)
	}
	fault, _ := readFiles(t, s, files)
	assert.Contains(t, fault, "come at different times, so set `resample: 1.0109e+06`")
	s.Resample = problem.TimeStep{Size: 1, Unit: "s"}
	values, notes := readFiles(t, s, files)
	assert.Equal(t, twoRuns, values)
	assert.Contains(t, notes, "taken to count microseconds")
}
