# A chain of integrators, sampled exactly: x1 is the position and each next state the rate of
# the one before. The built-ins integrator1 and integrator3 to integrator8 are the other lengths.
description: A double integrator that must stay in a box and come to rest
states: [x1, x2]
controls: [u]
bounds: {u: [-1, 1]}
constants: {dt: 0.25, noise: 0.05}
start:
  x1: uniform(-1.1, 1.1)
  x2: uniform(-1.1, 1.1)
next:
  x1: x1 + dt * x2 + dt^2 / 2 * u + normal(0, noise)
  x2: x2 + dt * u + normal(0, noise)
task:
  start: {x1: -0.6, x2: 0}
  horizon: 12
  cost:
    running: u^2
  constraints:
    - name: settle
      delta: 0.05
      stay:
        - box: {x1: [-1, 1], x2: [-1, 1]}
      reach:
        - box: {x1: [-0.4, 0.4], x2: [-0.4, 0.4]}
