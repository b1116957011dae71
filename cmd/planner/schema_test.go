package main

import (
	"errors"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v3"

	"example.com/planner/system"
)

func schemaChecker(t *testing.T, kind string) func(text string) error {
	compiler := jsonschema.NewCompiler()
	require.NoError(t, compiler.AddResource(kind+".json", succeed[any](t, "schema "+kind)))
	compiled, err := compiler.Compile(kind + ".json")
	require.NoError(t, err)
	return func(text string) error {
		var document any
		text = strings.ReplaceAll(text, ".inf", "1e308") // JSON has no infinity
		require.NoError(t, yaml.Unmarshal([]byte(text), &document))
		return compiled.Validate(document)
	}
}

func TestSchemasAcceptEveryBuiltInAndRefuseMistakes(t *testing.T) {
	asSystem, asProblem := schemaChecker(t, "system"), schemaChecker(t, "problem")
	for _, name := range system.Names() {
		if text, ok := system.Source(name); ok {
			assert.NoError(t, asSystem(string(text)), name)
			s, err := system.Parse(text)
			if errors.Is(err, system.ErrNoMuJoCo) {
				continue
			}
			require.NoError(t, err)
			task, err := s.Task.YAML()
			require.NoError(t, err)
			assert.NoError(t, asProblem(task), name)
		}
	}
	text, _ := system.Source("quadrotor")
	for from, to := range map[string]string{
		"next:": "nxt:", "delta: 0.05": "delta: 5", "[2.7, 2]": "[2.7]", ", radius: 2.5": "",
	} {
		assert.Error(t, asSystem(strings.Replace(string(text), from, to, 1)), to)
	}
	assert.Error(t, asProblem("controls: [u]"))
}
