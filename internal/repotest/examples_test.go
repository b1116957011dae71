package repotest

import (
	"go/ast"
	"go/doc"
	"go/parser"
	"go/token"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestEveryPublicPackageHasAnExampleWithOutput(t *testing.T) {
	for path := range list(t, "GoFiles") {
		if under(path, "cmd") || slices.Contains(strings.Split(path, "/"), "internal") {
			continue
		}
		folder := strings.TrimPrefix(path+"/", module) // the root keeps its full name
		names, err := filepath.Glob(filepath.Join(repository, folder, "*_test.go"))
		require.NoError(t, err)
		files := make([]*ast.File, len(names))
		for i, name := range names {
			files[i], err = parser.ParseFile(token.NewFileSet(), name, nil, parser.ParseComments)
			require.NoError(t, err)
		}
		hasOutput := slices.ContainsFunc(doc.Examples(files...), func(e *doc.Example) bool { return e.Output != "" })
		assert.True(t, hasOutput, "give %s an Example with output", path)
	}
}
