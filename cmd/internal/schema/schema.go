// Package schema derives JSON Schemas from the Go types that YAML files are decoded into,
// so that the two cannot drift apart.
package schema

import (
	"maps"
	"reflect"
	"slices"

	"example.com/planner/internal/yamlfile"
	"example.com/planner/problem"
	"example.com/planner/system"
)

// Schema is a JSON Schema, of draft 7.
type Schema = map[string]any

// Problem returns the schema of problem files.
func Problem() Schema {
	s := document("A planner problem", reflect.TypeFor[problem.Problem]())
	s["required"] = []string{"controls", "states"} // a system's task may leave them out
	return s
}

// System returns the schema of system files, whose mpc section is decoded into the given type.
func System(mpc reflect.Type) Schema {
	s := document("A planner system", reflect.TypeFor[system.Definition]())
	maps.Copy(s["properties"].(Schema)["mpc"].(Schema), of(mpc))
	s["oneOf"] = exactlyOne("next", "process", "mujoco")
	return s
}

func document(title string, t reflect.Type) Schema {
	s := of(t)
	s["$schema"], s["title"] = "http://json-schema.org/draft-07/schema#", title
	return s
}

func of(t reflect.Type) Schema {
	if t == reflect.TypeFor[problem.TimeStep]() {
		t = reflect.TypeFor[string]()
	}
	switch t.Kind() {
	case reflect.Pointer:
		return of(t.Elem())
	case reflect.Struct:
		return object(t)
	case reflect.Map:
		return Schema{"type": "object", "additionalProperties": of(t.Elem())}
	case reflect.Slice:
		return Schema{"type": "array", "items": of(t.Elem())}
	case reflect.Array:
		return Schema{"type": "array", "items": of(t.Elem()), "minItems": t.Len(), "maxItems": t.Len()}
	case reflect.String:
		return Schema{"type": []string{"string", "number"}} // a number is an expression too
	case reflect.Float64:
		return Schema{"type": "number"}
	case reflect.Int:
		return Schema{"type": "integer", "minimum": 0}
	case reflect.Bool:
		return Schema{"type": "boolean"}
	}
	return Schema{}
}

func object(t reflect.Type) Schema {
	fields, properties, required := yamlfile.Fields(t), Schema{}, []string{}
	for _, key := range slices.Sorted(maps.Keys(fields)) {
		property := of(fields[key].Type)
		if text, ok := descriptions[t.Name()+"."+key]; ok {
			property["description"] = text
		}
		properties[key] = property
		if fields[key].Tag.Get("required") == "true" {
			required = append(required, key)
		}
	}
	s := Schema{"type": "object", "properties": properties, "required": required, "additionalProperties": false}
	switch t {
	case reflect.TypeFor[problem.Region]():
		s["oneOf"] = exactlyOne("polygon", "ball", "box", "expr")
	case reflect.TypeFor[problem.Constraint]():
		maps.Copy(properties["delta"].(Schema), Schema{"minimum": 0, "maximum": 1})
	}
	return s
}

func exactlyOne(keys ...string) (choices []Schema) {
	for _, key := range keys {
		choices = append(choices, Schema{"required": []string{key}})
	}
	return choices
}

// descriptions are what an editor shows over a key.
var descriptions = map[string]string{
	"Problem.start":            "The first state. Default: the mean first state of the runs.",
	"Problem.horizon":          "The number of controls in a run. Default: the length of the runs.",
	"Problem.columns":          "The log's own names for the run, step, time, group and done columns.",
	"Problem.angles":           "States in radians that are equal modulo a full turn.",
	"Problem.degrees":          "States in degrees that are equal modulo a full turn.",
	"Problem.resample":         "A fixed step to put the runs on: 20ms, 15min, or a number in the time column's units.",
	"Problem.bounds":           "[low, high] for each control.",
	"Cost.running":             "An expression of the states, controls and t, summed over steps 0 to N-1.",
	"Cost.terminal":            "An expression of the last state.",
	"Constraint.delta":         "The highest allowed probability that a run fails any part of this constraint.",
	"Constraint.between_steps": "Whether the straight segment between two states must clear avoid too. Default: true.",
	"Constraint.avoid":         "Regions to be outside at every step.",
	"Constraint.stay":          "Regions to be inside at every step.",
	"Constraint.reach":         "Regions to be inside at the last step.",
	"Region.steps":             "[first, last]: the steps at which the region counts.",
	"Region.box":               "[low, high] for each of some states.",
	"Region.expr":              "A condition on the states and t.",
	"Definition.hidden":        "States that logs leave out.",
	"Definition.bounds":        "[low, high] at which each control saturates.",
	"Definition.parameters":    "Expressions drawn once per run, and never logged.",
	"Definition.start":         "Expressions that draw the first state of a logged run.",
	"Definition.let":           "Named values, computed at each step.",
	"Definition.next":          "The next value of each state.",
	"Definition.process":       "An external simulator, in place of next.",
	"Definition.inputs":        "Constants, parameters and let values that the process is sent.",
	"Definition.logging":       "The controller under which runs are recorded.",
	"Definition.task":          "The problem that logs carry.",
	"Definition.mpc":           "Settings of the sampling controllers.",
}
