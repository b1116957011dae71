# Steps of 0.05 s; radians. The angle is 0 upright, and the pendulum starts hanging.
description: A pendulum to swing up, with a noisy motor
states: [angle, rate]
controls: [torque]
bounds: {torque: [-10, 10]}
constants: {dt: 0.05, mass: 1, noise: 0.3}
start:
  angle: pi + uniform(-0.1, 0.1)
  rate: uniform(-0.1, 0.1)
let:
  turning: clip(rate + dt * (15 * sin(angle) + 3 * (torque + normal(0, noise)) / mass), -8, 8)
next:
  angle: angle + dt * turning
  rate: turning
logging:
  draws:
    aim: uniform(-0.3, 0.6)
    stiffness: uniform(6, 12)
    damping: uniform(2, 3.5)
  controls:
    torque: stiffness * (aim - angle) - damping * rate - 5 * sin(angle) + normal(0, 0.3)
task:
  start: {angle: 3.141592653589793, rate: 0}
  horizon: 16
  cost:
    running: 0.01 * torque^2
  constraints:
    - name: upright
      delta: 0.05
      reach:
        - box: {angle: [-0.5, 0.5]}
mpc:
  steps: 100
  horizon: 20
  std: {torque: 3}
  task:
    cost:
      running: wrap(angle)^2 + 0.1 * rate^2 + 0.001 * torque^2
  success: {expr: abs(wrap(angle)) < 0.5, hold: 10}
