// Package mujoco makes any MJCF model a system, and brings the robots arm, ant and humanoid.
// Import it for its effect, and open a model or a robot with package system.
//
// It links MuJoCo only under the build tag mujoco. Without the tag, opening one returns system.ErrNoMuJoCo.
package mujoco
