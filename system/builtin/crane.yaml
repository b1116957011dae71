# Steps of 0.1 s; metres and radians. The load hangs from a short or a long sling, which
# changes the period of its swing.
description: A gantry crane that must not leave its load swinging
states: [position, speed, swing, rate]
controls: [drive]
bounds: {drive: [-1.5, 1.5]}
constants: {dt: 0.1, gravity: 9.81}
parameters:
  rope: normal(4, 0.05) + 0.8 * bernoulli(0.4)
start:
  position: uniform(-0.2, 0.2)
  speed: uniform(-0.02, 0.02)
  swing: uniform(-0.01, 0.01)
  rate: uniform(-0.01, 0.01)
let:
  push: drive - 0.1 * speed + normal(0, 0.04)
  turning: rate - dt * ((gravity * sin(swing) + push * cos(swing)) / rope + 0.05 * rate) + normal(0, 0.001)
next:
  position: position + dt * (speed + dt * push / 2)
  speed: speed + dt * push
  swing: swing + dt * turning
  rate: turning
logging:
  draws:
    goal: uniform(7.5, 8.5)
    stiffness: uniform(0.09, 0.22)
    damping: uniform(0, 4)
  controls:
    drive: min(0.2 + t / 15, 1) * stiffness * (goal - position) - 1.4 * sqrt(stiffness) * speed + damping * rate + normal(0, 0.05)
task:
  start: {position: 0, speed: 0, swing: 0, rate: 0}
  horizon: 120
  cost:
    running: 0.1 * drive^2
  constraints:
    - name: placement
      delta: 0.05
      stay:
        - {box: {swing: [-0.05, 0.05]}, steps: [90, 120]}
      reach:
        - box: {position: [7.4, 8.6]}
