package problem

import (
	"errors"
	"fmt"
	"strings"

	"go.yaml.in/yaml/v3"

	"example.com/planner/internal/yamlfile"
)

// ErrHasFuncs is returned by YAML for a problem that uses Go functions.
var ErrHasFuncs = errors.New("a problem with Go functions cannot be written as YAML")

// Load reads and validates a problem file.
func Load(path string) (*Problem, error) {
	data, err := yamlfile.Read(path)
	if err != nil {
		return nil, err
	}
	p, err := Parse(data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return p, nil
}

// Parse reads and validates a problem. An unknown key or name is an *Error that
// gives the line and the nearest known name.
func Parse(data []byte) (*Problem, error) {
	if p := parseAbridged(data); p != nil {
		return p, nil
	}
	p := new(Problem)
	doc, err := yamlfile.Decode(data, p)
	if err != nil {
		return nil, err
	}
	p.NameConstraints()
	if err := p.Validate(); err != nil {
		return nil, doc.Locate(err)
	}
	return p, nil
}

// NameConstraints names each unnamed constraint by its position: "constraint 1" and so on.
func (p *Problem) NameConstraints() {
	for i := range p.Constraints {
		if p.Constraints[i].Name == "" {
			p.Constraints[i].Name = fmt.Sprint("constraint ", i+1)
		}
	}
}

// YAML returns text that Parse reads back as the same problem, or ErrHasFuncs.
func (p *Problem) YAML() (string, error) {
	if p.HasFuncs() {
		return "", ErrHasFuncs
	}
	var text strings.Builder
	encoder := yaml.NewEncoder(&text)
	encoder.SetIndent(2)
	lists := newCloakroom()
	err := errors.Join(encoder.Encode(lists.abridge(p)), encoder.Close())
	return lists.restoreText(text.String()), err
}
