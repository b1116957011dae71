# The Clohessy-Wiltshire-Hill equations in the plane of a circular orbit, solved exactly between
# impulses. x is radial and y along the track, in metres from the target; the controls are
# changes of velocity in m/s; n is the orbit's rate in rad/s. The chaser must keep inside the
# target's cone of sight and arrive slowly.
description: A spacecraft closing in on another in orbit
states: [x, y, vx, vy]
controls: [dvx, dvy]
bounds: {dvx: [-0.1, 0.1], dvy: [-0.1, 0.1]}
constants: {n: 0.00113, dt: 30, noise: 0.002}
parameters:
  thrust: normal(1, 0.02)
start:
  x: uniform(-12, 12)
  y: uniform(-46, -34)
  vx: uniform(-0.02, 0.02)
  vy: uniform(-0.02, 0.02)
let:
  s: sin(n * dt)
  c: cos(n * dt)
  ax: vx + thrust * dvx + normal(0, noise)
  ay: vy + thrust * dvy + normal(0, noise)
next:
  x: (4 - 3 * c) * x + s / n * ax + 2 * (1 - c) / n * ay
  y: 6 * (s - n * dt) * x + y - 2 * (1 - c) / n * ax + (4 * s / n - 3 * dt) * ay
  vx: 3 * n * s * x + c * ax + 2 * s * ay
  vy: -6 * n * (1 - c) * x - 2 * s * ax + (4 * c - 3) * ay
logging:
  draws:
    gain: uniform(0.001, 0.005)
  controls:
    dvx: -gain * x - 0.7 * vx + normal(0, 0.01)
    dvy: -gain * (y + 3) - 0.7 * vy + normal(0, 0.01)
task:
  start: {x: 8, y: -40, vx: 0, vy: 0}
  horizon: 15
  cost:
    running: abs(dvx) + abs(dvy)
  constraints:
    - name: dock
      delta: 0.05
      stay:
        - expr: abs(x) <= -y
      reach:
        - box: {x: [-1.5, 1.5], y: [-5, -2], vx: [-0.03, 0.03], vy: [-0.03, 0.03]}
