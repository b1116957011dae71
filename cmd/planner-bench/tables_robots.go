//go:build mujoco

package main

import (
	"example.com/planner/sampling/mpc"
	_ "example.com/planner/system/mujoco" // the robots
)

// robotTask is a robot's part of table 4.1.
// Contacts are dear to simulate, so it has few samples, short trials and a small budget.
func robotTask(name string, steps int, published []string) tunedTask {
	o := mpc.Options{Method: asPublished.Method, Steps: steps}
	o.Method.Samples = 40
	return tunedTask{system: name, options: o, budget: 3, tuningTrials: 1, trials: 4, published: published}
}

func init() {
	familyTasks = append(familyTasks,
		robotTask("arm", 40, []string{
			"64.2, 66.4, 57.4",
			"67.2, 68.7, 59.2",
			"72.4, 80.4, 71.8",
		}),
		robotTask("ant", 40, []string{
			"-528.7, -652.6, -692.9",
			"-621.0, -659.1, -663.8",
			"-673.7, -670.0, -677.4",
		}),
		robotTask("humanoid", 35, []string{
			"-423.8, -660.8, -899.3",
			"-592.9, -725.9, -738.1",
			"-794.7, -840.8, -919.7",
		}))
}
