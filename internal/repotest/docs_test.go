package repotest

import (
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const repository = "../.."

// pages returns the text of the README and of each page under docs, by path from the repository's root.
func pages(t *testing.T) map[string]string {
	texts := map[string]string{}
	require.NoError(t, fs.WalkDir(os.DirFS(repository), ".", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() && path != "." && !under(path, "docs") {
			return fs.SkipDir
		}
		if err != nil || filepath.Ext(path) != ".md" {
			return err
		}
		text, err := os.ReadFile(filepath.Join(repository, path))
		texts[path] = string(text)
		return err
	}))
	return texts
}

var shellBlock = regexp.MustCompile("(?ms)^```sh\n(.*?)^```$")

// TestCommandsRun runs each page's sh blocks as one script.
func TestCommandsRun(t *testing.T) {
	if testing.Short() {
		t.Skip("builds planner and runs the whole manual")
	}
	bin := t.TempDir()
	out, err := exec.Command("go", "build", "-o", bin, module+"cmd/planner").CombinedOutput()
	require.NoError(t, err, string(out))
	t.Setenv("PATH", bin+string(os.PathListSeparator)+os.Getenv("PATH"))

	for path, text := range pages(t) {
		var script strings.Builder
		for _, block := range shellBlock.FindAllStringSubmatch(text, -1) {
			script.WriteString(block[1])
		}
		if under(path, "docs") && script.Len() > 0 { // the README's commands install and test; .ci/run runs them
			t.Run(path, func(t *testing.T) { runScript(t, script.String()) })
		}
	}
}

// runScript runs a script in a scratch folder that holds the examples and the test data.
func runScript(t *testing.T, script string) {
	if strings.Contains(script, "python3") && exec.Command("python3", "-c", "import numpy").Run() != nil {
		t.Skip("needs python3 with numpy")
	}
	var stderr strings.Builder
	cmd := exec.CommandContext(t.Context(), "bash", "-euxo", "pipefail", "-c", script)
	cmd.Dir, cmd.Stderr = t.TempDir(), &stderr
	for _, folder := range []string{"examples", "testdata"} {
		if source := filepath.Join(repository, folder); strings.Contains(script, folder+"/") {
			require.NoError(t, os.CopyFS(filepath.Join(cmd.Dir, folder), os.DirFS(source)))
		}
	}
	err := cmd.Run()
	require.NoError(t, err, stderr.String())
}

func TestLinksLeadToFiles(t *testing.T) {
	link, code := regexp.MustCompile(`\]\(([^):#]+)[)#]`), regexp.MustCompile("(?s)```.*?```|`[^`]*`")
	for path, text := range pages(t) {
		for _, target := range link.FindAllStringSubmatch(code.ReplaceAllString(text, ""), -1) {
			_, err := os.Stat(filepath.Join(repository, filepath.Dir(path), target[1]))
			assert.NoError(t, err, path)
		}
	}
}
