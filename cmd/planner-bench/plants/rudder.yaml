description: Turning a ship whose rudder moves at a limited speed
states: [heading, turn, angle]
controls: [helm]
bounds: {helm: [-1, 1]}
parameters: {gain: "normal(0.3, 0.01)"}
start: {heading: "normal(0, 0.03)", turn: 0, angle: 0}
next:
  angle: angle + clip(0.7 * (helm - angle), -0.15, 0.15) + normal(0, 0.002)
  turn: 0.8 * turn + 0.2 * gain * angle + normal(0, 0.004)
  heading: heading + turn
logging:
  draws: {aim: "uniform(0.7, 1.3)", stiffness: "uniform(0.4, 0.9)"}
  controls: {helm: "stiffness * (aim - heading) - 4 * turn + normal(0, 0.1)"}
task:
  horizon: 30
  cost: {running: (heading - 1)^2 + 0.02 * helm^2}
  constraints:
    - {name: channel, delta: 0.05, stay: [expr: heading < 1.12]}
