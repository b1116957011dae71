package system

import (
	"cmp"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"example.com/planner/internal/spell"
	"example.com/planner/internal/yamlfile"
)

//go:embed builtin/*.yaml
var builtin embed.FS

var registered = map[string]func() (*System, error){}

// Register adds a built-in system that is written in Go. Call it from init.
func Register(name string, open func() (*System, error)) { registered[name] = open }

// Names returns the names of the built-in systems, sorted.
func Names() []string {
	names := keys(registered)
	files, _ := builtin.ReadDir("builtin") // it is embedded
	for _, file := range files {
		names = append(names, strings.TrimSuffix(file.Name(), ".yaml"))
	}
	slices.Sort(names)
	return names
}

// Source returns the YAML of a built-in system, if it is written in YAML.
func Source(name string) (text []byte, ok bool) {
	if text, ok = registeredYAML[name]; ok {
		return text, true
	}
	text, err := builtin.ReadFile("builtin/" + name + ".yaml")
	return text, err == nil
}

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
		if text, err = yamlfile.Read(name); errors.Is(err, fs.ErrNotExist) {
			return nil, fmt.Errorf("%q is neither a file nor a built-in system; the nearest built-in is %s, of %s",
				name, spell.Nearest(name, Names()), strings.Join(Names(), ", "))
		} else if err != nil {
			return nil, err
		}
	}
	s, err := parse(text, name)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return s, nil
}

// Parse reads a system from YAML. Its process, if any, runs in the current folder.
func Parse(text []byte) (*System, error) { return parse(text, "system") }

func parse(text []byte, path string) (*System, error) {
	var d Definition
	doc, err := yamlfile.Decode(text, &d)
	if err != nil {
		return nil, err
	}
	d.Name = cmp.Or(d.Name, strings.TrimSuffix(filepath.Base(path), filepath.Ext(path)))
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
