package mujoco

import (
	_ "embed"

	"example.com/planner/system"
)

var (
	//go:embed robots/arm.yaml
	arm []byte
	//go:embed robots/ant.yaml
	ant []byte
	//go:embed robots/humanoid.yaml
	humanoid []byte
)

func init() {
	system.RegisterYAML("arm", arm)
	system.RegisterYAML("ant", ant)
	system.RegisterYAML("humanoid", humanoid)
}
