// Package yamlfile decodes the YAML that users write, strictly, and turns any
// fault in it into one message with a line number.
package yamlfile

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"reflect"
	"regexp"
	"strings"

	"go.yaml.in/yaml/v3"
)

// MaxBytes is the size of the largest file accepted.
const MaxBytes = 4 << 20

// Document is a decoded file, kept to look up lines.
type Document struct {
	root  *yaml.Node
	lines []string
}

// Read returns a file's bytes, or as many as Decode needs to refuse it.
func Read(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	return io.ReadAll(io.LimitReader(file, MaxBytes+1))
}

// Decode fills the struct that dst points to. Unknown keys are errors, and so
// is a missing key whose field has the tag `required:"true"`.
func Decode(data []byte, dst any) (*Document, error) {
	if len(data) > MaxBytes {
		return nil, fmt.Errorf("the file is larger than the limit of %d MiB; is it the right file?", MaxBytes>>20)
	}
	doc := &Document{lines: strings.Split(strings.TrimPrefix(string(data), "\ufeff"), "\n")}
	if err := doc.parse(data); err != nil {
		return nil, err
	}
	return doc, doc.DecodeAt(nil, dst)
}

// DecodeAt is like Decode, for the part of a document at a path. If there is none, dst stays as it is.
func (d *Document) DecodeAt(at Path, dst any) error {
	node, _, found := d.find(at)
	if !found || isNull(node) {
		return nil
	}
	if err := d.check(node, reflect.TypeOf(dst), at); err != nil {
		return err
	}
	return d.explain(node.Decode(dst))
}

func (d *Document) parse(data []byte) error {
	decoder := yaml.NewDecoder(bytes.NewReader(data))
	for {
		var file yaml.Node
		err := decoder.Decode(&file)
		switch {
		case errors.Is(err, io.EOF) && d.root == nil:
			return errors.New("the file is empty")
		case errors.Is(err, io.EOF):
			// Decoding once rejects repeated keys and runaway aliases before check walks them.
			return d.explain(d.root.Decode(new(any)))
		case err != nil:
			return d.explain(err)
		case isNull(file.Content[0]):
		case d.root != nil:
			return fmt.Errorf("line %d: a second YAML document starts here; keep only one", file.Line)
		default:
			d.root = file.Content[0]
		}
	}
}

// pitfalls are the usual causes of a syntax error, with their cures.
var pitfalls = []struct {
	pattern *regexp.Regexp
	cure    string
}{
	{regexp.MustCompile("^```"), "remove the Markdown fence"},
	{regexp.MustCompile(`^[^"'#]*\x{a0}`), "retype its non-breaking space as a plain one"},
	{regexp.MustCompile(`^ *\t`), "indent with spaces, not tabs"},
	{regexp.MustCompile(`^[^"'#]*[\[{][^"'#]*\w\[\d+\]`), `put names such as "q[0]" in quotes`},
	{regexp.MustCompile(`^[^"'#]*(\?.*: |: +!)`), "put the expression in quotes"},
}

// explain rewrites an error of the YAML library as one line, with a likely cure.
func (d *Document) explain(err error) error {
	if err == nil {
		return nil
	}
	message := strings.TrimPrefix(err.Error(), "yaml: ")
	if several, ok := errors.AsType[*yaml.TypeError](err); ok {
		message = several.Errors[0]
	}
	for i, line := range d.lines {
		for _, pitfall := range pitfalls {
			if pitfall.pattern.MatchString(line) && d.root == nil {
				return fmt.Errorf("line %d is not valid YAML: %s (%s)", i+1, pitfall.cure, message)
			}
		}
	}
	return fmt.Errorf("not valid YAML: %s", message)
}

// Locate adds the line to an error made by Path.Errorf.
func (d *Document) Locate(err error) error {
	if fault, ok := errors.AsType[*Error](err); ok && fault.Line == 0 {
		_, fault.Line, _ = d.find(fault.Path)
	}
	return err
}

// find follows a path as far as it exists, and returns the last node and its line.
func (d *Document) find(at Path) (node *yaml.Node, line int, found bool) {
	node, line, found = d.root, d.root.Line, true
	for _, part := range at {
		parent := resolve(node)
		found = false
		if i, isIndex := part.(int); isIndex && parent.Kind == yaml.SequenceNode && i < len(parent.Content) {
			node, line, found = parent.Content[i], parent.Content[i].Line, true
		}
		for key, value := range entries(parent) {
			if part == any(key.Value) {
				node, line, found = value, key.Line, true
			}
		}
		if !found {
			break
		}
	}
	return resolve(node), line, found
}
