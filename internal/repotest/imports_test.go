package repotest

import (
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const module = "example.com/planner/"

// layers lists folders from the bottom up. A package may depend on its own top folder and on lower layers only.
var layers = [][]string{
	{"trajectory", "policy", "device"},
	{"problem", "embed", "lp", "sampling"},
	{"policy/migrate"},
	{"dataset", "system"},
	{"planner"},
	{"sampling/mpc", "sampling/admm"},
	{"sampling/opinion", "sampling/formation"},
	{"compare"},
	{"report"},
	{"cluster"},
	{"cmd"},
}

// importers says which folders alone may import some packages.
var importers = map[string][]string{
	"github.com/apache/arrow": {"dataset"},
	"github.com/lanl/clp":     {"lp"},
	"gonum.org/v1/plot":       {"report/figure"},
	"go.temporal.io":          {"cluster", "cmd/planner-cluster"},
	"github.com/spf13/cobra":  {"cmd"},
	"cluster":                 {"cluster", "cmd/planner-cluster"},
}

func under(path string, folders ...string) bool {
	path = strings.TrimPrefix(path, "./") + "/"
	return slices.ContainsFunc(folders, func(folder string) bool { return strings.HasPrefix(path, folder+"/") })
}

func layerOf(path string) int {
	for layer, folders := range slices.Backward(layers) { // a folder may lie above its parent
		if under(path, folders...) {
			return layer
		}
	}
	return -1
}

// list returns a field of go list for each package, with the module's prefix shortened to "./".
func list(t *testing.T, field string) map[string][]string {
	out, err := exec.Command("go", "list", "-f", `{{.ImportPath}} {{join .`+field+` " "}}`, module+"...").Output()
	require.NoError(t, err)
	packages := map[string][]string{}
	for line := range strings.Lines(strings.ReplaceAll(string(out), module, "./")) {
		words := strings.Fields(line)
		packages[words[0]] = words[1:]
	}
	return packages
}

func TestImportsPointDown(t *testing.T) {
	for path, dependencies := range list(t, "Deps") {
		if under(path, "internal", "examples") || path+"/" == module {
			continue // held to the rule through the packages that use them
		}
		top := strings.Split(path, "/")[1]
		require.GreaterOrEqual(t, layerOf(path), 0, "give %s a layer", path)
		for _, dependency := range dependencies {
			if strings.HasPrefix(dependency, "./") && !under(dependency, top, "internal") {
				assert.Less(t, layerOf(dependency), layerOf(path), "%s depends on %s", path, dependency)
			}
		}
	}
}

func TestHeavyLibrariesHaveOneImporter(t *testing.T) {
	for path, imports := range list(t, "Imports") {
		for _, imported := range imports {
			for library, allowed := range importers {
				assert.False(t, under(imported, library) && !under(path, allowed...), "%s imports %s", path, imported)
			}
		}
	}
}

func TestPolicyAndTrajectoryKeepToTheStandardLibrary(t *testing.T) {
	dependencies := list(t, "Deps")
	for _, dependency := range slices.Concat(dependencies["./policy"], dependencies["./trajectory"]) {
		top, _, _ := strings.Cut(dependency, "/")
		assert.True(t, under(dependency, "internal") || !strings.Contains(top, "."), dependency)
	}
}
