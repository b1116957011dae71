description: Positioning a motor with a limit on its current, whose speed is not logged
states: [angle, speed]
hidden: [speed]
controls: [volts]
bounds: {volts: [-1, 1]}
start: {angle: "normal(0, 0.02)", speed: 0}
next:
  speed: speed + clip(0.4 * (volts - speed), -0.12, 0.12) + normal(0, 0.006)
  angle: angle + 0.15 * speed
logging:
  draws: {aim: "uniform(0.8, 1.2)", gain: "uniform(0.3, 0.7)"}
  controls: {volts: "gain * (aim - angle) + normal(0, 0.08)"}
task:
  horizon: 30
  cost: {running: (angle - 1)^2}
  constraints:
    - {name: stop, delta: 0.05, stay: [expr: angle < 1.05]}
