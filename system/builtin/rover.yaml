# Each step is one commanded drive, in metres. On the patch of sand round (5, 1) the wheels
# slip, and the error of a drive is several times larger.
description: A rover that passes between a cliff and a patch of loose sand
states: [x, y]
controls: [dx, dy]
bounds: {dx: [-2, 2], dy: [-2, 2]}
start:
  x: uniform(-0.3, 0.3)
  y: uniform(-0.3, 0.3)
let:
  sand: 0.5 - 0.5 * tanh(3 * (hypot(x - 5, y - 1) - 1.6))
  error: (0.05 + 0.3 * sand) * hypot(dx, dy)
next:
  x: x + (1 - 0.25 * sand) * dx + normal(0, error)
  y: y + (1 - 0.25 * sand) * dy + normal(0, error)
logging:
  draws:
    detour: uniform(0, 4.5)
    goal: uniform(9.4, 10.6)
  let:
    along: (t + 1) / 10
  controls:
    dx: goal / 10 + 0.5 * (goal * t / 10 - x) + normal(0, 0.08)
    dy: 0.8 * (detour * sin(pi * along) - y) + normal(0, 0.08)
task:
  start: {x: 0, y: 0}
  horizon: 10
  cost:
    running: dx^2 + dy^2
  constraints:
    - name: traverse
      delta: 0.05
      avoid:
        - polygon: {axes: [x, y], vertices: [[2, -3], [8, -3], [8, -0.8], [5, -1.2], [2, -0.8]]}
      reach:
        - ball: {axes: [x, y], center: [10, 0.3], radius: 1}
