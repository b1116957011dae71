package linalg

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/mat"
)

// rerun runs the calling test in a process of its own, since OpenBLAS is chosen and set up as that starts.
// It reports whether the caller is that process.
func rerun(t *testing.T, setting string) bool {
	const mark = "PLANNER_TEST_RERUN"
	if os.Getenv(mark) != "" {
		return true
	}
	cmd := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
	cmd.Env = append(os.Environ(), mark+"=1", setting)
	out, err := cmd.CombinedOutput()
	require.NoError(t, err, string(out))
	return false
}

func TestAProgramKeepsItsOwnThreadCount(t *testing.T) {
	if runtime.NumCPU() < 2 {
		t.Skip("OpenBLAS takes no more threads than there are cores")
	}
	if !rerun(t, "OPENBLAS_NUM_THREADS=2") {
		return
	}
	require.Equal(t, 2, threads())
	_, err := Gram(t.Context(), random(2000, 450))
	require.NoError(t, err)
	require.Equal(t, 2, threads())
}

func TestTheSerialBuildIsNotCalledTwiceAtOnce(t *testing.T) {
	folders, _ := filepath.Glob("/usr/lib/*/openblas-serial") // the pattern is valid
	if folders == nil {
		t.Skip("needs Debian's libopenblas0-serial")
	}
	if !rerun(t, "LD_LIBRARY_PATH="+folders[0]) {
		return
	}
	var wrong atomic.Int64
	var callers sync.WaitGroup
	for caller := range 4 {
		callers.Go(func() {
			a, u := random(8, 8+caller), random(8+caller, 8+caller)
			want, got := mat.DenseCopyOf(a), mat.DenseCopyOf(a)
			MulUpper(want, u)
			for range 100_000 {
				got.Copy(a)
				MulUpper(got, u)
				if !mat.Equal(want, got) {
					wrong.Add(1)
				}
			}
		})
	}
	callers.Wait()
	require.Zero(t, wrong.Load())
}
