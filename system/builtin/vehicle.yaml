# Steps of half a second. The vehicle cannot move sideways, and its wheels slip by an amount that is drawn once per run.
description: A nonholonomic vehicle that drives round a pillar
states: [x, y, heading]
controls: [speed, turn]
bounds: {speed: [0, 1], turn: [-1, 1]}
constants: {dt: 0.5, noise: 0.02}
parameters:
  grip: uniform(0.9, 1)
start:
  x: uniform(-0.3, 0.3)
  y: uniform(-0.3, 0.3)
  heading: uniform(-0.4, 0.4)
next:
  x: x + dt * grip * speed * cos(heading) + normal(0, noise)
  y: y + dt * grip * speed * sin(heading) + normal(0, noise)
  heading: heading + dt * turn + normal(0, 2 * noise)
logging:
  draws:
    pace: uniform(0.4, 0.9)
    detour: uniform(-1.4, 1.4)
  let:
    aim: "atan2((t < 5 ? detour : 0) - y, (t < 5 ? 1.7 : 4.5) - x)"
  controls:
    speed: pace + normal(0, 0.15)
    turn: 1.2 * (aim - heading) + normal(0, 0.25)
task:
  start: {x: 0, y: 0, heading: 0}
  horizon: 12
  cost:
    running: speed^2 + turn^2
  constraints:
    - name: arrive
      delta: 0.05
      avoid:
        - ball: {axes: [x, y], center: [1.7, -0.1], radius: 0.4}
      reach:
        - ball: {axes: [x, y], center: [3.4, 0], radius: 0.4}
