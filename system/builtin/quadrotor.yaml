# After Thorpe, Lew, Oishi and Pavone (2022), with other gains and cost. The corridor between
# the two triangles is cheap and risky; going around them is dear and safe.
description: A planar quadrotor with an unknown payload and drag
states: [px, vx, py, vy]
controls: [ux, uy]
constants: {noise: 0.1, kp: 0.12, kd: 0.6}
parameters:
  mass: 0.9 + 0.2 * beta(2, 2)
  drag: 0.02 * beta(2, 5)
start:
  px: uniform(-0.5, 0.5)
  vx: uniform(-0.05, 0.05)
  py: uniform(-0.5, 0.5)
  vy: uniform(-0.05, 0.05)
let:
  ax: ux / mass - drag * abs(vx) * vx
  ay: uy / mass - drag * abs(vy) * vy
next:
  px: px + vx + ax / 2 + normal(0, noise)
  vx: vx + ax
  py: py + vy + ay / 2 + normal(0, noise)
  vy: vy + ay
logging:
  draws:
    push_x: uniform(0, 1)
    push_y: uniform(0, 1)
  controls:
    ux: "t < 3 ? push_x : clip(-kp * (px - 10) - kd * vx, -1.1, 1.1)"
    uy: "t < 3 ? push_y : clip(-kp * (py - 10) - kd * vy, -1.1, 1.1)"
task:
  start: {px: 0, vx: 0, py: 0, vy: 0}
  horizon: 15
  cost:
    running: abs(ux) + abs(uy)
  constraints:
    - name: task
      delta: 0.05
      between_steps: false
      avoid:
        - polygon: {axes: [px, py], vertices: [[2.7, 2], [8, 2], [8, 7.3]]}
        - polygon: {axes: [px, py], vertices: [[3, 3.7], [6.3, 7], [3, 7]]}
      reach:
        - ball: {axes: [px, py], center: [10, 10], radius: 2.5}
