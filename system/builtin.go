package system

import (
	"embed"
	"slices"
	"strings"
)

//go:embed builtin/*.yaml
var builtin embed.FS

var registered = map[string]func() (*System, error){}

// Register adds a built-in system that is written in Go. Call it from init.
func Register(name string, open func() (*System, error)) { registered[name] = open }

var registeredYAML = map[string][]byte{}

// RegisterYAML adds a built-in system that is written in YAML. Call it from init.
func RegisterYAML(name string, text []byte) { registeredYAML[name] = text }

// Names returns the names of the built-in systems, sorted.
func Names() []string {
	names := append(keys(registered), keys(registeredYAML)...)
	files, _ := builtin.ReadDir("builtin") // it is embedded
	for _, file := range files {
		names = append(names, strings.TrimSuffix(file.Name(), ".yaml"))
	}
	slices.Sort(names)
	return names
}

// Source returns the YAML of a built-in system, if it is written in YAML.
func Source(name string) (text []byte, ok bool) {
	if text, ok := registeredYAML[name]; ok {
		return text, true
	}
	text, err := builtin.ReadFile("builtin/" + name + ".yaml")
	return text, err == nil
}

var described = map[string]string{}

// Describe gives Description the text of a registered system, which it would otherwise open. Call it from init.
func Describe(name, description string) { described[name] = description }

// Description returns that of a built-in system. Where it can, it does so without compiling the system.
func Description(name string) (string, error) {
	if description, ok := described[name]; ok {
		return description, nil
	}
	text, _ := builtin.ReadFile("builtin/" + name + ".yaml") // nothing, if it is registered
	for line := range strings.Lines(string(text)) {
		if description, ok := strings.CutPrefix(line, "description: "); ok {
			return strings.TrimSpace(description), nil
		}
	}
	s, err := Open(name)
	if err != nil {
		return "", err
	}
	return s.Description, s.Close()
}
