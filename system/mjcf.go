package system

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"example.com/planner/internal/yamlfile"
)

// MuJoCo is a simulator described in MJCF. The model names the system's states and controls,
// and gives their bounds and the start. Package system/mujoco must be imported to run one.
type MuJoCo struct {
	// Exactly one of File and XML gives the model.
	File string `yaml:"file"`
	XML  string `yaml:"xml"`
	// Substeps is the number of MuJoCo's steps in one of the system's. The default is 1.
	Substeps int `yaml:"substeps"`
	// Points lists sites and bodies whose positions become the states NAME_x, NAME_y and NAME_z.
	Points []string `yaml:"points"`
	// Touch lists geoms whose share of substeps in contact becomes the state NAME_touch.
	Touch []string `yaml:"touch"`
	// Dir is where File is looked for: for a YAML file, that file's folder.
	Dir string `yaml:"-"`
}

// ErrNoMuJoCo is the error of opening an MJCF model in a build without MuJoCo.
var ErrNoMuJoCo = errors.New("this build has no MuJoCo; to get it, run: " +
	"apt-get install libmujoco-dev && go install -tags mujoco ./cmd/planner")

var attachMuJoCo = func(*Definition) error { return ErrNoMuJoCo }

// RegisterMuJoCo installs the function that gives a definition the simulator, states and controls of its model.
func RegisterMuJoCo(attach func(*Definition) error) { attachMuJoCo = attach }

func (d *Definition) loadMuJoCo() error {
	at := yamlfile.Path{"mujoco"}
	switch m := d.MuJoCo; {
	case m == nil:
		return nil
	case len(d.Next) > 0 || d.Process != nil:
		return at.Errorf("give only one of next, process and mujoco")
	case (m.File == "") == (m.XML == ""):
		return at.Errorf("give the model either as file or as xml")
	case m.Substeps < 0 || m.Substeps > maxSubsteps:
		return at.To("substeps").Errorf("must be from 1 to %d, not %d", maxSubsteps, m.Substeps)
	}
	return attachMuJoCo(d)
}

const maxSubsteps = 10_000

// isMJCF reports whether a name is that of a model file that exists.
func isMJCF(name string) bool {
	_, err := os.Stat(name)
	return err == nil && slices.Contains([]string{".xml", ".mjcf"}, strings.ToLower(filepath.Ext(name)))
}

// openMJCF returns a model as a system without a task.
func openMJCF(path string) (*System, error) {
	s, err := New(Definition{Name: stem(path), MuJoCo: &MuJoCo{File: path}})
	if err != nil {
		err = cmp.Or(errors.Unwrap(err), err) // there is no YAML for the error's place to be in
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return s, nil
}
