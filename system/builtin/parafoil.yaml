# Steps of 2 seconds; distances in metres. Turning costs height, the wind is not logged, and gusts grow near the ground.
description: A parafoil that turns back to land beside a lake
states: [east, north, height, course]
controls: [turn]
bounds: {turn: [-0.25, 0.25]}
parameters:
  wind_east: normal(0.6, 0.12)
  wind_north: normal(0, 0.12)
  response: 0.97 + 0.06 * beta(2, 2)
start:
  east: uniform(-5, 5)
  north: uniform(-5, 5)
  height: uniform(195, 205)
  course: uniform(1.5, 1.64)
let:
  gust: 0.5 + 1.2 * exp(-max(height, 0) / 50)
next:
  east: east + 2 * (8 * cos(course) + wind_east) + gust * student(4)
  north: north + 2 * (8 * sin(course) + wind_north) + gust * student(4)
  height: height - 2 * (3.5 + 20 * turn^2) + normal(0, 0.3)
  course: wrap(course + 2 * response * turn + normal(0, 0.004))
logging:
  draws:
    swing: uniform(0.06, 0.16)
    aim_east: uniform(-215, -135)
  controls:
    turn: clip(0.3 * wrap(atan2(-190 - north, aim_east - east) - course - (t < 6) * 1.2) + (t < 6) * 2, -swing, swing) + normal(0, 0.004)
task:
  angles: [course]
  start: {east: 0, north: 0, height: 200, course: 1.57}
  horizon: 24
  cost:
    running: 100 * turn^2
  constraints:
    - name: landing
      delta: 0.05
      avoid:
        - {box: {east: [-400, -215], north: [-300, 0]}, steps: [20, 24]}
      reach:
        - ball: {axes: [east, north], center: [-150, -90], radius: 70}
