# Steps of 0.01 s. The straight line to the goal runs through the middle of the disc.
description: A point mass that must pass one round obstacle
states: [px, py, vx, vy]
controls: [ux, uy]
constants: {dt: 0.01, noise: 0.5}
start:
  px: uniform(-9.1, -8.9)
  py: uniform(-9.1, -8.9)
  vx: uniform(-0.1, 0.1)
  vy: uniform(-0.1, 0.1)
next:
  px: px + dt * vx
  py: py + dt * vy
  vx: vx + dt * (ux + normal(0, noise))
  vy: vy + dt * (uy + normal(0, noise))
logging:
  draws:
    pace: uniform(2.2, 3)
    swerve: uniform(-14, 14)
  controls:
    ux: "pace^2 * (9 - px) - 2 * pace * vx + (t < 60 ? 1.5 * swerve : 0) + normal(0, 1)"
    uy: "pace^2 * (9 - py) - 2 * pace * vy - (t < 60 ? 1.5 * swerve : 0) + normal(0, 1)"
task:
  start: {px: -9, py: -9, vx: 0, vy: 0}
  horizon: 180
  cost:
    running: 0.01 * (ux^2 + uy^2)
  constraints:
    - name: passage
      delta: 0.05
      between_steps: false
      avoid: &obstacles
        - ball: {axes: [px, py], center: [0, 0], radius: 2}
      reach:
        - ball: {axes: [px, py], center: [9, 9], radius: 2}
mpc:
  steps: 300
  horizon: 96
  std: {ux: 18.667, uy: 18.667}
  rollouts: 1
  crash: 10000
  task:
    cost:
      running: 0.5 * ((px - 9)^2 + (py - 9)^2) + 0.2 * (vx^2 + vy^2) + 0.01 * (ux^2 + uy^2)
      terminal: 0.25 * ((px - 9)^2 + (py - 9)^2) + vx^2 + vy^2
    constraints:
      - {name: crash, delta: 0.05, between_steps: false, avoid: *obstacles}
  success: {expr: "hypot(px - 9, py - 9) < 3"}
