# Steps of 0.01 s. The open-loop task turns the first corner; the closed-loop one crosses the field.
description: A point mass among sixteen square obstacles
states: [px, py, vx, vy]
controls: [ux, uy]
constants: {dt: 0.01, noise: 1}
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
    pace: uniform(4, 6)
    wait: uniform(10, 50)
  controls:
    ux: pace^2 * (-4 - px) - 2 * pace * vx + normal(0, 1)
    uy: "(t < wait ? 0 : pace^2 * (-4 - py) - 2 * pace * vy) + normal(0, 1)"
task:
  start: {px: -9, py: -9, vx: 0, vy: 0}
  horizon: 120
  cost:
    running: 0.01 * (ux^2 + uy^2)
  constraints:
    - name: passage
      delta: 0.05
      between_steps: false
      avoid: &obstacles
        - box: {px: [-7, -5], py: [-7, -5]}
        - box: {px: [-7, -5], py: [-3, -1]}
        - box: {px: [-7, -5], py: [1, 3]}
        - box: {px: [-7, -5], py: [5, 7]}
        - box: {px: [-3, -1], py: [-7, -5]}
        - box: {px: [-3, -1], py: [-3, -1]}
        - box: {px: [-3, -1], py: [1, 3]}
        - box: {px: [-3, -1], py: [5, 7]}
        - box: {px: [1, 3], py: [-7, -5]}
        - box: {px: [1, 3], py: [-3, -1]}
        - box: {px: [1, 3], py: [1, 3]}
        - box: {px: [1, 3], py: [5, 7]}
        - box: {px: [5, 7], py: [-7, -5]}
        - box: {px: [5, 7], py: [-3, -1]}
        - box: {px: [5, 7], py: [1, 3]}
        - box: {px: [5, 7], py: [5, 7]}
      reach:
        - ball: {axes: [px, py], center: [-4, -4], radius: 0.8}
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
