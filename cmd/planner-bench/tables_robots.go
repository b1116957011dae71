//go:build mujoco

package main

import (
	"example.com/planner/sampling/mpc"
	_ "example.com/planner/system/mujoco" // the robots
)

// robotTask is a robot's part of table 4.1. Contacts are dear to simulate, so it has few samples, short trials and a small budget.
func robotTask(name string, steps int, published [][3]string) tunedTask {
	o := mpc.Options{Method: asPublished.Method, Steps: steps}
	o.Method.Samples = 40
	return tunedTask{system: name, options: o, budget: 3, tuningTrials: 1, trials: 4, published: published}
}

func init() {
	familyTasks = append(familyTasks,
		robotTask("arm", 40, [][3]string{
			{"64.2 (8.4)", "66.4 (18.4)", "57.4 (5.5)"},
			{"67.2 (8.3)", "68.7 (13.0)", "59.2 (5.4)"},
			{"72.4 (4.2)", "80.4 (14.0)", "71.8 (3.3)"},
		}),
		robotTask("ant", 40, [][3]string{
			{"-528.7 (54.1)", "-652.6 (26.7)", "-692.9 (37.2)"},
			{"-621.0 (55.5)", "-659.1 (53.6)", "-663.8 (36.3)"},
			{"-673.7 (36.1)", "-670.0 (32.2)", "-677.4 (13.4)"},
		}),
		robotTask("humanoid", 35, [][3]string{
			{"-423.8 (233.8)", "-660.8 (208.5)", "-899.3 (80.1)"},
			{"-592.9 (170.2)", "-725.9 (164.9)", "-738.1 (103.8)"},
			{"-794.7 (174.0)", "-840.8 (168.1)", "-919.7 (105.9)"},
		}))
}
