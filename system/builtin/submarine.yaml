# Steps of 2 seconds; metres and radians. Trim and buoyancy are not logged, and waves shake the boat near the surface.
description: A submarine that dives under a net and levels off
states: [range, depth, pitch]
controls: [speed, planes]
bounds: {speed: [0.5, 3], planes: [-0.5, 0.5]}
parameters:
  trim: normal(0, 0.0008)
  buoyancy: normal(0.02, 0.008)
start:
  range: uniform(-2, 2)
  depth: uniform(3, 5)
  pitch: uniform(-0.02, 0.02)
let:
  waves: 0.04 + 0.25 * exp(-max(depth, 0) / 4)
next:
  range: range + 2 * speed * cos(pitch) + normal(0, 0.1)
  depth: depth + 2 * (speed * sin(pitch) - buoyancy) + normal(0, waves)
  pitch: 0.75 * pitch + 0.08 * speed^2 * planes + trim + laplace(0, 0.003)
logging:
  draws:
    pace: uniform(1.5, 2.3)
    deep: uniform(14, 28)
  controls:
    speed: pace + normal(0, 0.08)
    planes: 0.025 * (deep - depth) - 0.5 * pitch + normal(0, 0.02)
task:
  start: {range: 0, depth: 4, pitch: 0}
  horizon: 28
  cost:
    running: 0.02 * speed^3 + 4 * planes^2
  constraints:
    - name: passage
      delta: 0.05
      avoid:
        - box: {range: [70, 72], depth: [-10, 16]}
      reach:
        - expr: range > 90 && depth < 30
