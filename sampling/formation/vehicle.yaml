name: vehicle
states: [px, py, heading, speed, goal_x, goal_y]
controls: [push, turn]
bounds: {push: [-2, 2], turn: [-2, 2]}
constants: {dt: 0.1}
let:
  faster: speed + dt * push
  turned: heading + dt * turn
next:
  px: px + dt * faster * cos(turned)
  py: py + dt * faster * sin(turned)
  heading: turned
  speed: faster
  goal_x: goal_x
  goal_y: goal_y
task:
  cost:
    running: (px - goal_x)^2 + (py - goal_y)^2 + 0.5 * speed^2 + 0.1 * (push^2 + turn^2)
