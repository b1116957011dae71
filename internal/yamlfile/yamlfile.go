// Package yamlfile decodes the YAML that users write, strictly, and turns any
// fault in it into one message with a line number.
package yamlfile

import (
	"errors"
	"fmt"
	"io"
	"os"
	"reflect"
	"sort"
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
	return oneLine(node.Decode(dst))
}

func (d *Document) parse(data []byte) error {
	files, err := documents(string(data))
	switch {
	case err != nil:
		return d.syntaxError(err)
	case len(files) == 0:
		return errors.New("the file is empty")
	case len(files) > 1:
		return fmt.Errorf("line %d: a second YAML document starts here; keep only one", files[1].Line)
	}
	d.root = files[0].Content[0]
	// Decoding once rejects repeated keys and runaway aliases before check walks them.
	return oneLine(d.root.Decode(new(any)))
}

// documents parses the documents of a text that are not empty, up to the second.
func documents(text string) (files []*yaml.Node, err error) {
	decoder := yaml.NewDecoder(strings.NewReader(text))
	for len(files) < 2 {
		file := new(yaml.Node)
		err := decoder.Decode(file)
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			return nil, err
		}
		if !isNull(file.Content[0]) {
			files = append(files, file)
		}
	}
	return files, nil
}

// syntaxError names the line that brings a fault about: the lines up to it fail as the whole file does, and those
// before it do not. The library's own line is where the enclosing block begins, often counted from 0.
func (d *Document) syntaxError(fault error) error {
	at := sort.Search(len(d.lines)-1, func(last int) bool {
		_, err := documents(strings.Join(d.lines[:last+1], "\n") + "\n")
		return err != nil && err.Error() == fault.Error()
	})
	parts := strings.Split(fault.Error(), ": ")
	const cure = `in it and in the line above, use plain spaces, ` +
		`and quote names such as "q[0]" and expressions with ": "`
	line := strings.Trim(d.lines[at], " \r")
	return fmt.Errorf("line %d is not valid YAML (%s): %.80q; %s", at+1, parts[len(parts)-1], line, cure)
}

// oneLine shortens an error of decoding to its first fault.
func oneLine(err error) error {
	if err == nil {
		return nil
	}
	message := strings.TrimPrefix(err.Error(), "yaml: ")
	if several, ok := errors.AsType[*yaml.TypeError](err); ok {
		message = several.Errors[0]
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
	node, line = d.root, d.root.Line
	found = true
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
