description: Moving a joint whose own position loop has a limit on its torque
states: [angle, speed]
controls: [target]
bounds: {target: [-0.5, 2]}
parameters: {load: "normal(0, 0.05)"}
start: {angle: "normal(0, 0.02)", speed: 0}
let:
  torque: clip(6 * (target - angle) - 3 * speed, -1.5, 1.5)
next:
  speed: speed + 0.1 * (torque - load) + normal(0, 0.008)
  angle: angle + 0.1 * speed
logging:
  draws: {aim: "uniform(0.8, 1.2)", gain: "uniform(0.15, 0.45)"}
  controls: {target: "angle + gain * (aim - angle) + normal(0, 0.08)"}
task:
  horizon: 30
  cost: {running: (angle - 1)^2}
  constraints:
    - {name: stop, delta: 0.05, stay: [expr: angle < 1.06]}
