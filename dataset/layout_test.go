package dataset

import (
	"archive/zip"
	"bytes"
	"encoding/binary"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/planner/dataset/internal/numpyfile"
	"example.com/planner/trajectory"
)

// series returns one variable of one run.
func series(set *trajectory.Set, variable, run int) (values []float64) {
	l := lanesOf(set, variable)
	for t := range l.steps {
		values = append(values, l.data[t*l.stride+run])
	}
	return values
}

func joinNumbers(values []float64, separator string) string {
	return strings.ReplaceAll(strings.Trim(fmt.Sprint(values), "[]"), " ", separator)
}

func TestFoldersGlobsAndRowsPerRun(t *testing.T) {
	set, root := randomRuns(4, 5), t.TempDir()
	lists, wide := "run,px,vx,ux\n", "run"
	for k, name := range []string{"px", "vx", "ux"} {
		for step := range lanesOf(set, k).steps {
			wide += fmt.Sprintf(",%s_%d", name, step)
		}
	}
	for run := range set.Len() {
		px, vx, ux := series(set, 0, run), series(set, 1, run), series(set, 2, run)
		var states string
		for step := range px {
			states += fmt.Sprintf("%v,%v\n", px[step], vx[step])
		}
		savedIn(t, root, fmt.Sprintf("parts/%d/trajectory.csv", run), states)
		savedIn(t, root, fmt.Sprintf("parts/%d/input.csv", run), joinNumbers(ux, "\n"))
		one := set.Select([]int{run})
		savedIn(t, root, fmt.Sprintf("shards/%d.parquet", 9-run), encoded(t, one, Parquet))
		one.IDs[0] = trajectory.IntID(0)
		savedIn(t, root, fmt.Sprintf("restarts/day%d.arrow", run), encoded(t, one, ArrowFile))
		savedIn(t, root, fmt.Sprintf("files/%d.csv", run),
			strings.ReplaceAll(strings.TrimPrefix(string(encoded(t, one, CSV)), "run,"), "\n0,", "\n"))
		lists += fmt.Sprintf("%d,%v,%v,\"[%s]\"\n", run, px, vx, joinNumbers(ux, ", "))
		wide += fmt.Sprintf("\n%d,%s,%s,%s", run, joinNumbers(px, ","), joinNumbers(vx, ","), joinNumbers(ux, ","))
	}
	savedIn(t, root, "lists.csv", lists)
	savedIn(t, root, "wide.csv", wide)
	savedIn(t, root, "files/._0.csv", "left by macOS")
	savedIn(t, root, "cubes.npz", npzOf(set))
	for _, name := range []string{"parts", "parts/*", "shards", "shards/*.parquet", "restarts", "files", "lists.csv",
		"wide.csv", "cubes.npz"} {
		path := filepath.Join(root, name)
		requireRuns(t, set, path, cart)
		p, err := opened(t, path).Inspect(t.Context(), Schema{})
		require.NoError(t, err)
		assert.Equal(t, []Length{{5, 4}}, p.Lengths, name)
		assert.Len(t, p.Roles().Controls, 1, name)
	}
	odd := savedIn(t, root, "files/9.csv", "step,px,ux\n0,1,2\n")
	_, _, err := read(t, filepath.Join(root, "files"), cart)
	assert.ErrorContains(t, err, odd+`: column "vx" is missing`)
}

// npzOf stores a set as arrays of shape (runs, steps, variables): the states in C order, and the controls in Fortran's.
func npzOf(set *trajectory.Set) []byte {
	var states []float64
	for run := range set.Len() {
		for t := range set.Steps + 1 {
			states = append(states, set.State(t, 0)[run], set.State(t, 1)[run])
		}
	}
	var out bytes.Buffer
	w := zip.NewWriter(&out)
	add := func(name, fortran string, values []float64, steps, width int) {
		header := fmt.Sprintf("{'descr': '<f8', 'fortran_order': %s, 'shape': (%d, %d, %d), }\n", fortran, set.Len(),
			steps, width)
		must(fmt.Fprintf(must(w.Create(name)), "%s\x01\x00%c\x00%s%s", numpyfile.Magic, len(header), header,
			must(binary.Append(nil, binary.LittleEndian, values))))
	}
	add("states.npy", "False", states, set.Steps+1, 2)
	add("controls.npy", "True", set.U, set.Steps, 1)
	must(0, w.Close())
	return out.Bytes()
}

func TestInspectCountsFaultsAndGuessesRoles(t *testing.T) {
	text := "batch_id,time,Level,heading,FlowSP,rig,row,operator\n"
	for row, values := range []string{
		"a,0,1,3,5", "a,1,2,-3.1,6", "a,2,4,-3,5",
		"b,0,1,3,5", "b,1,2,-3.1,6", "b,2,4,-3,5",
		"c,0,0,0,7", "c,1,,0.1,7", "c,4,3,0.3,8", "c,4,3,0.3,8",
	} {
		text += fmt.Sprintf("%s,9,%d,kim\n", values, row)
	}
	p, err := opened(t, saved(t, "log.csv", text)).Inspect(t.Context(), Schema{})
	require.NoError(t, err)
	assert.Equal(t, []Length{{2, 2}, {3, 1}}, p.Lengths)
	assert.Equal(t, &Clock{Column: "time", Interval: 1, Least: 1, Most: 3, Gaps: 1, Duplicates: 1}, p.Time)
	assert.Equal(t, 1, p.DuplicateRuns)
	assert.Equal(t, []Unread{{"operator", "text"}}, p.Unread)
	level := p.Columns[0]
	assert.Equal(t, []float64{0, 20.0 / 9, 4, 1}, []float64{level.Min, level.Mean, level.Max, float64(level.Missing)})
	roles := p.Roles()
	assert.Equal(t, "[Level heading] [FlowSP] [heading] [{rig constant} {row a counter or a clock}]",
		fmt.Sprint(roles.States, roles.Controls, roles.Angles, roles.LeftOut))
}

func TestPublicLogs(t *testing.T) {
	for name, want := range map[string][4]int{"f1tenth": {41, 4, 2, 120}, "g1": {100, 26, 26, 220},
		"dryer": {71, 8, 2, 88}} {
		log := opened(t, shared(t, name))
		p, err := log.Inspect(t.Context(), Schema{})
		require.NoError(t, err)
		roles := p.Roles()
		runs, _, err := log.Runs(t.Context(), Schema{States: roles.States, Controls: roles.Controls,
			Horizon: p.Horizon()})
		require.NoError(t, err)
		assert.Equal(t, want, [4]int{runs.Len(), len(runs.StateNames), len(runs.ControlNames), p.Horizon()})
	}
}

func TestControlsThatAreARowLateAreLeftOutWithTheirCure(t *testing.T) {
	log := opened(t, saved(t, "log.csv", head+"0,0,1,2,\n0,1,4,7,3\n1,0,2,3,\n1,1,1,5,8\n"))
	leftOut := must(log.Inspect(t.Context(), Schema{})).Roles().LeftOut
	require.Len(t, leftOut, 1)
	assert.Contains(t, leftOut[0].Reason, "controls: previous")
}
