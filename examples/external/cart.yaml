description: A cart whose physics run in Python
states: [position, speed]
controls: [force]
bounds: {force: [-2, 2]}
# The planner draws what is random, and sends it along with the states and controls.
parameters:
  mass: uniform(0.95, 1.05)
let:
  gust: normal(0, 0.02)
inputs: [mass, gust]
process:
  command: [python3, cart.py]
start:
  position: uniform(-0.2, 0.2)
logging:
  draws:
    goal: uniform(4, 6)
  controls:
    force: 0.3 * (goal - position) - speed + normal(0, 0.1)
task:
  start: {position: 0, speed: 0}
  horizon: 16
  cost:
    running: force^2
  constraints:
    - name: dock
      delta: 0.05
      reach:
        - box: {position: [4.3, 5.7]}
