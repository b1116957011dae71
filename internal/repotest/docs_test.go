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

// pages returns the text of each page at the root or under docs, by path from the repository's root.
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

// blocks returns the lines of a page's code blocks in one language.
func blocks(page, language string) string {
	var lines strings.Builder
	for _, block := range regexp.MustCompile("(?ms)^```"+language+"\n(.*?)^```$").FindAllStringSubmatch(page, -1) {
		lines.WriteString(block[1])
	}
	return lines.String()
}

// TestCommandsRun runs each page's sh blocks as one script. A guide's text blocks must be among what it prints.
func TestCommandsRun(t *testing.T) {
	if testing.Short() {
		t.Skip("builds planner and runs the whole manual")
	}
	bin := t.TempDir()
	out, err := exec.Command("go", "build", "-o", bin, module+"cmd/planner").CombinedOutput()
	require.NoError(t, err, string(out))
	t.Setenv("PATH", bin+string(os.PathListSeparator)+os.Getenv("PATH"))
	pythonPackage, err := filepath.Abs(filepath.Join(repository, "python", "src"))
	require.NoError(t, err)
	t.Setenv("PYTHONPATH", pythonPackage)

	for path, text := range pages(t) {
		script := blocks(text, "sh")
		if !under(path, "docs") || script == "" { // the README's commands install and test; .ci/run runs them
			continue
		}
		t.Run(path, func(t *testing.T) {
			printed := runScript(t, script)
			if under(path, "docs/guides") {
				assertPrinted(t, blocks(text, "text"), printed)
			}
		})
	}
}

// runScript runs a script in a scratch folder that holds the examples and the test data, and returns what it prints.
func runScript(t *testing.T, script string) string {
	const imports = "import gymnasium, pandas, pyarrow, yaml"
	if strings.Contains(script, "python3") && exec.Command("python3", "-c", imports).Run() != nil {
		t.Skip("needs a python3 that can " + imports)
	}
	cmd := exec.CommandContext(t.Context(), "bash", "-euxo", "pipefail", "-c", script)
	cmd.Dir = t.TempDir()
	for _, folder := range []string{"examples", "testdata"} {
		if strings.Contains(script, folder+"/") {
			source := os.DirFS(filepath.Join(repository, folder))
			require.NoError(t, os.CopyFS(filepath.Join(cmd.Dir, folder), source))
		}
	}
	printed, err := cmd.CombinedOutput()
	require.NoError(t, err, string(printed))
	return string(printed)
}

var figure = regexp.MustCompile(`\d+(\.\d+)?(e-\d+)?`)

// assertPrinted finds each shown line, up to any " ...". It leaves out the figures, which vary with the processor.
func assertPrinted(t *testing.T, shown, printed string) {
	require.NotEmpty(t, shown, "a guide shows what its commands print")
	printed = figure.ReplaceAllString(printed, "#")
	for line := range strings.Lines(figure.ReplaceAllString(shown, "#")) {
		beginning, _, _ := strings.Cut(line, " ...")
		assert.Contains(t, printed, beginning)
	}
}

func TestThePythonGuideQuotesItsExample(t *testing.T) {
	example, err := os.ReadFile(filepath.Join(repository, "examples/gymnasium/cartpole.py"))
	require.NoError(t, err)
	walkthrough, _, _ := strings.Cut(pages(t)["docs/guides/python.md"], "## The package")
	quoted := blocks(walkthrough, "python")
	require.NotEmpty(t, quoted)
	for line := range strings.Lines(quoted) {
		assert.Contains(t, string(example), line)
	}
}

var (
	code        = regexp.MustCompile("(?s)```.*?```|`[^`]*`")
	localLink   = regexp.MustCompile(`\]\(([^):#]*)(?:#([^)]+))?\)`)
	heading     = regexp.MustCompile(`(?m)^#+ (.*)$`)
	punctuation = regexp.MustCompile(`[^\pL\d _-]`)
)

// anchors returns the names by which links reach a page's headings.
func anchors(page string) (names []string) {
	for _, title := range heading.FindAllStringSubmatch(page, -1) {
		words := punctuation.ReplaceAllString(strings.ToLower(title[1]), "")
		names = append(names, strings.ReplaceAll(words, " ", "-"))
	}
	return names
}

func TestLinksLeadToFilesAndHeadings(t *testing.T) {
	texts := pages(t)
	for path, text := range texts {
		for _, link := range localLink.FindAllStringSubmatch(code.ReplaceAllString(text, ""), -1) {
			target, anchor := path, link[2]
			if link[1] != "" {
				target = filepath.Join(filepath.Dir(path), link[1])
			}
			_, err := os.Stat(filepath.Join(repository, target))
			assert.NoError(t, err, path)
			if anchor != "" {
				assert.Contains(t, anchors(texts[target]), anchor, "%s links to %s", path, target)
			}
		}
	}
}
