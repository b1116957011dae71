package yamlfile

import (
	"encoding"
	"errors"
	"fmt"
	"iter"
	"maps"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"example.com/planner/internal/spell"
)

// check compares a node with the Go type that it will be decoded into, where the
// YAML library would be silent or obscure, and rewrites numbers in plain form.
func (d *Document) check(node *yaml.Node, t reflect.Type, at Path) error {
	node = resolve(node)
	var err error
	if text, isText := reflect.New(t).Interface().(encoding.TextUnmarshaler); isText {
		if err := text.UnmarshalText([]byte(node.Value)); err != nil {
			return &Error{Line: node.Line, Path: at, Err: err}
		}
		return nil
	}
	switch t.Kind() {
	case reflect.Pointer:
		return d.check(node, t.Elem(), at)
	case reflect.Struct, reflect.Map:
		if node.Kind == yaml.MappingNode {
			return d.checkMapping(node, t, at)
		}
		err = mismatch(node, "keys with values, as in {key: value}")
	case reflect.Slice, reflect.Array:
		if node.Kind == yaml.SequenceNode {
			return d.checkList(node, t, at)
		}
		err = mismatch(node, `a list, as in [a, b] or as lines that start with "- "`)
	case reflect.String:
		err = d.checkText(node)
	case reflect.Bool:
		if isNull(node) || node.Decode(new(bool)) != nil {
			err = mismatch(node, "true or false")
		}
	case reflect.Float64, reflect.Int:
		err = normaliseNumber(node, t.Kind() == reflect.Int)
	}
	if err != nil {
		return &Error{Line: node.Line, Path: at, Err: err}
	}
	return nil
}

func (d *Document) checkList(node *yaml.Node, t reflect.Type, at Path) error {
	if t.Kind() == reflect.Array && len(node.Content) != t.Len() {
		return &Error{node.Line, at, fmt.Errorf("expected a list of %d items, found %d", t.Len(), len(node.Content))}
	}
	for i, item := range node.Content {
		if err := d.check(item, t.Elem(), at.To(i)); err != nil {
			return err
		}
	}
	return nil
}

func (d *Document) checkMapping(node *yaml.Node, t reflect.Type, at Path) error {
	for key, value := range entries(node) {
		if isNull(value) && strings.Count(key.Value, ")") > strings.Count(key.Value, "(") {
			return &Error{key.Line, at, errors.New("a comma cuts the expression in two; put it in quotes")}
		}
	}
	if t.Kind() == reflect.Map {
		for key, value := range entries(node) {
			key.Tag = "!!str" // a column may be named 1 or null
			if err := d.check(value, t.Elem(), at.To(key.Value)); err != nil {
				return err
			}
		}
		return nil
	}
	fields, given := Fields(t), map[string]bool{}
	names := slices.Sorted(maps.Keys(fields))
	for key, value := range entries(node) {
		field, known := fields[key.Value]
		switch {
		case !known:
			return &Error{key.Line, at, spell.Unknown("key", key.Value, names)}
		case isNull(resolve(value)):
			continue
		}
		given[key.Value] = true
		if err := d.check(value, field.Type, at.To(key.Value)); err != nil {
			return err
		}
	}
	for _, name := range names {
		if fields[name].Tag.Get("required") == "true" && !given[name] {
			return &Error{node.Line, at, fmt.Errorf("%q is missing; add it", name)}
		}
	}
	return nil
}

// Fields returns the fields of a struct by their YAML keys.
func Fields(t reflect.Type) map[string]reflect.StructField {
	fields := map[string]reflect.StructField{}
	for field := range t.Fields() {
		if key, _, _ := strings.Cut(field.Tag.Get("yaml"), ","); key != "" && key != "-" {
			fields[key] = field
		}
	}
	return fields
}

// checkText catches a leading "!", which YAML would drop as a tag, inverting a condition.
func (d *Document) checkText(node *yaml.Node) error {
	if node.Kind != yaml.ScalarNode || isNull(node) {
		return mismatch(node, "a name or an expression")
	}
	if node.Line <= len(d.lines) {
		line := d.lines[node.Line-1]
		if strings.Contains(line, "!") {
			rest := []rune(line)
			rest = rest[min(node.Column-1, len(rest)):]
			if len(rest) > 1 && rest[0] == '!' && rest[1] != '!' {
				return errors.New(`YAML reads a leading "!" as a tag; put the expression in quotes`)
			}
		}
	}
	return nil
}

// normaliseNumber reads decimal notation, quoted or not, so that 010 is ten and 15.0 is whole.
func normaliseNumber(node *yaml.Node, whole bool) error {
	value, err := strconv.ParseFloat(strings.TrimSpace(node.Value), 64)
	if err != nil && !isNull(node) {
		err = node.Decode(&value) // YAML's own forms, such as .inf
	}
	if err != nil || math.IsNaN(value) {
		return mismatch(node, "a number, such as 2, 0.05, 1e-3 or .inf")
	}
	const mostExact = 1 << 53
	if whole && (value != math.Trunc(value) || math.Abs(value) > mostExact) {
		return mismatch(node, "a whole number")
	}
	node.Style, node.Tag = 0, ""
	node.Value = strconv.FormatFloat(value, 'g', -1, 64)
	if math.IsInf(value, 0) {
		node.Value = node.Value[:1] + ".inf"
	}
	return nil
}

func mismatch(node *yaml.Node, expected string) error {
	found := fmt.Sprintf("%.40q", node.Value)
	switch {
	case node.Kind == yaml.SequenceNode:
		found = "a list"
	case node.Kind == yaml.MappingNode:
		found = "keys with values"
	case isNull(node):
		found = "nothing"
	}
	return fmt.Errorf("expected %s, found %s", expected, found)
}

func isNull(node *yaml.Node) bool { return node.ShortTag() == "!!null" }

func resolve(node *yaml.Node) *yaml.Node {
	if node.Kind == yaml.AliasNode {
		return node.Alias
	}
	return node
}

// entries yields the keys and values of a mapping, those merged in by "<<" included.
func entries(node *yaml.Node) iter.Seq2[*yaml.Node, *yaml.Node] {
	return func(yield func(key, value *yaml.Node) bool) { yieldEntries(node, yield) }
}

// yieldEntries reports whether yield wants more.
func yieldEntries(node *yaml.Node, yield func(key, value *yaml.Node) bool) bool {
	if node.Kind != yaml.MappingNode {
		return true
	}
	for pair := range slices.Chunk(node.Content, 2) {
		key, value := pair[0], pair[1]
		if key.ShortTag() != "!!merge" {
			if !yield(key, value) {
				return false
			}
			continue
		}
		sources := []*yaml.Node{value}
		if value.Kind == yaml.SequenceNode {
			sources = value.Content
		}
		for _, source := range sources {
			if !yieldEntries(resolve(source), yield) {
				return false
			}
		}
	}
	return true
}
