package system

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"strings"

	"example.com/planner/internal/spell"
	"example.com/planner/internal/yamlfile"
	"example.com/planner/problem"
)

// Open returns the built-in system of that name, or else reads a YAML file. Close it after use.
func Open(name string) (*System, error) {
	if open, ok := registered[name]; ok {
		return open()
	}
	if isMJCF(name) {
		return openMJCF(name)
	}
	text, ok := Source(name)
	if !ok {
		var err error
		text, err = yamlfile.Read(name)
		if errors.Is(err, fs.ErrNotExist) {
			return nil, unknown(name)
		}
		if err != nil {
			return nil, err
		}
	}
	s, err := parse(text, name)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return s, nil
}

func unknown(name string) error {
	if filepath.Ext(name) != "" || filepath.Base(name) != name {
		return fmt.Errorf("there is no file %s; "+
			"give the path of a system, or one of the names that planner systems lists", name)
	}
	return fmt.Errorf("%q is neither a file nor a built-in system; did you mean %q? planner systems lists them all",
		name, spell.Nearest(name, Names()))
}

// stem returns a file's name without its folder and its ending.
func stem(path string) string { return strings.TrimSuffix(filepath.Base(path), filepath.Ext(path)) }

// Parse reads a system from YAML. Its process, if any, runs in the current folder.
func Parse(text []byte) (*System, error) { return parse(text, "system") }

func parse(text []byte, path string) (*System, error) {
	var d Definition
	doc, err := yamlfile.Decode(text, &d)
	if err != nil {
		return nil, err
	}
	d.Name = cmp.Or(d.Name, stem(path))
	if d.Process != nil {
		d.Process.Dir = filepath.Dir(path)
	}
	if d.MuJoCo != nil {
		d.MuJoCo.Dir = filepath.Dir(path)
	}
	s, err := New(d)
	if err != nil {
		return nil, doc.Locate(err)
	}
	s.source, s.doc = path, doc
	return s, nil
}

// Use opens a system, With some values changed, for the length of a call.
func Use(name string, values map[string]float64, work func(*System) error) error {
	s, err := Open(name)
	if err != nil {
		return err
	}
	defer func() { _ = s.Close() }() // the result does not depend on it
	changed, err := s.With(values)
	if err != nil {
		return fmt.Errorf("%s: cannot set that: %w", name, err)
	}
	return work(changed)
}

// LoadProblem reads a problem file for the system. Like its task, the file may leave out the states and the controls.
func (s *System) LoadProblem(path string) (*problem.Problem, error) {
	text, err := yamlfile.Read(path)
	if err != nil {
		return nil, err
	}
	p := new(problem.Problem)
	doc, err := yamlfile.Decode(text, p)
	if err == nil {
		err = doc.Locate(s.Complete(p))
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return p, nil
}
