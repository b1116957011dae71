//go:build mujoco

package mujoco_test

import (
	"fmt"

	"example.com/planner/system"
	_ "example.com/planner/system/mujoco"
)

func Example() {
	pendulum, err := system.Parse([]byte(`
mujoco:
  points: [bob]
  xml: |
    <mujoco>
      <worldbody>
        <body><joint name="swing" axis="0 1 0"/><geom size="0.1" pos="0 0 -1"/><site name="bob" pos="0 0 -1"/></body>
      </worldbody>
      <actuator><motor name="torque" joint="swing"/></actuator>
    </mujoco>`))
	if err != nil {
		panic(err)
	}
	fmt.Println(pendulum.States, pendulum.Controls, pendulum.Close())
	// Output: [swing swing_rate bob_x bob_y bob_z] [torque] <nil>
}
