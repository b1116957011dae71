states: [px, vx, py, vy, heading]
controls: [ux, uy]
start: {px: 0, vx: 0, py: 0.5, vy: 0}
horizon: 15
columns: {run: flight, time: clock}
angles: [heading]
resample: 1e-1
bounds: {ux: [-1, 1], uy: [0, .inf]}
cost:
  running: abs(ux) + abs(uy)
  terminal: 0
constraints:
  - name: task
    delta: 0.05
    between_steps: false
    avoid:
      - polygon: {axes: [px, py], vertices: [[2.7, 2], [8, 2], [8, 7.3]]}
      - {ball: {axes: [px, py], center: [4, 9], radius: 1}, steps: [5, 9]}
    stay:
      - expr: abs(vx) < 3 && abs(vy) < 3
    reach:
      - box: {px: [8, 12], py: [-.inf, 12]}
