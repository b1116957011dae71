# Steps of 0.02 s; metres and radians. The cart weighs 1 kg and the pole is 1 m long.
# The angle is 0 upright, and the pole starts hanging.
description: A pole to swing up on a cart, with a noisy motor
states: [position, speed, angle, rate]
controls: [force]
bounds: {force: [-20, 20]}
constants: {dt: 0.02, pole: 0.1, noise: 0.5}
start:
  position: uniform(-0.05, 0.05)
  speed: uniform(-0.05, 0.05)
  angle: pi + uniform(-0.05, 0.05)
  rate: uniform(-0.05, 0.05)
let:
  lever: 0.5 * pole / (1 + pole)
  push: (force + normal(0, noise)) * (1 / (1 + pole)) + lever * rate^2 * sin(angle)
  spin: (9.8 * sin(angle) - push * cos(angle)) / (2 / 3 - lever * cos(angle)^2)
  moving: speed + dt * (push - lever * spin * cos(angle))
  turning: rate + dt * spin
next:
  position: position + dt * moving
  speed: moving
  angle: angle + dt * turning
  rate: turning
logging:
  draws:
    out: uniform(6, 14)
    back: uniform(6, 16)
    turn: uniform(10, 18)
  controls:
    force: "(t < turn ? out : t < 2.8 * turn ? -back : -4 * speed) + normal(0, 0.5)"
task:
  start: {position: 0, speed: 0, angle: 3.141592653589793, rate: 0}
  horizon: 50
  cost:
    running: 0.001 * force^2
  constraints:
    - name: swing
      delta: 0.05
      stay:
        - box: {position: [-1.5, 1.5]}
      reach:
        - box: {angle: [-1, 2]}
mpc:
  steps: 250
  horizon: 50
  std: {force: 6}
  task:
    cost:
      running: position^2 + 0.1 * speed^2 + 10 * wrap(angle)^2 + 0.1 * rate^2 + 0.001 * force^2
  success: {expr: abs(wrap(angle)) < 0.3, hold: 25}
