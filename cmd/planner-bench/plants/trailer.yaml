description: Changing lane with steering that saturates softly
states: [offset, heading, wheel]
controls: [steer]
bounds: {steer: [-1, 1]}
start: {offset: "normal(0, 0.03)", heading: "normal(0, 0.01)", wheel: 0}
next:
  wheel: wheel + 0.18 * tanh(4 * (steer - wheel)) + normal(0, 0.002)
  heading: heading + 0.15 * wheel + normal(0, 0.006)
  offset: offset + 0.4 * sin(heading)
logging:
  draws: {aim: "uniform(0.7, 1.3)", gain: "uniform(0.2, 0.4)"}
  controls: {steer: "gain * (aim - offset) - 1.5 * heading + normal(0, 0.08)"}
task:
  horizon: 30
  cost: {running: (offset - 1)^2 + 0.02 * steer^2}
  constraints:
    - {name: lane, delta: 0.05, stay: [expr: offset < 1.1]}
