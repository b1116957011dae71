# Steps of 4 s; metres and radians. The heading is logged in [-pi, pi] and the route turns
# through pi. Gusts have heavy tails, and the current differs from run to run.
description: A ferry that rounds a shoal in gusts and an unknown current
states: [x, y, heading]
controls: [speed, rudder]
bounds: {speed: [0, 4], rudder: [-0.6, 0.6]}
constants: {dt: 4, length: 25}
parameters:
  current: normal(0.15, 0.04)
start:
  x: uniform(-4, 4)
  y: uniform(-4, 4)
  heading: uniform(2.3, 2.5)
next:
  x: x + dt * speed * cos(heading) + 0.4 * student(3)
  y: y + dt * (speed * sin(heading) + current) + 0.4 * student(3)
  heading: wrap(heading + dt * speed * rudder / length + normal(0, 0.004))
logging:
  draws:
    cruise: uniform(1.7, 2.9)
    berth: uniform(25, 100)
  let:
    aim: "x > -90 ? atan2(berth - y, -115 - x) : atan2(-y, -220 - x)"
  controls:
    speed: min(cruise, 0.08 * hypot(x + 220, y)) + normal(0, 0.1)
    rudder: 0.8 * wrap(aim - heading) + normal(0, 0.02)
task:
  angles: [heading]
  start: {x: 0, y: 0, heading: 2.4}
  horizon: 30
  cost:
    running: 0.01 * speed^3 + rudder^2
  constraints:
    - name: passage
      delta: 0.05
      avoid:
        - ball: {axes: [x, y], center: [-105, 0], radius: 40}
      reach:
        - ball: {axes: [x, y], center: [-215, 5], radius: 30}
