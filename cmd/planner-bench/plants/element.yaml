description: Heating a bath by an unlogged element that warms faster than it cools
states: [bath, glow]
hidden: [glow]
controls: [power]
bounds: {power: [0, 1]}
start: {bath: "normal(20, 0.3)", glow: 0}
next:
  glow: glow + 0.15 * (power - glow) + 0.45 * max(power - glow, 0)
  bath: bath + 0.08 * (20 - bath) + 6 * glow + normal(0, 0.15)
logging:
  draws: {aim: "uniform(42, 56)", gain: "uniform(0.005, 0.015)"}
  controls: {power: "(aim - 20) / 85 + gain * (aim - bath) + normal(0, 0.05)"}
task:
  horizon: 30
  cost: {running: (bath - 50)^2 / 100}
  constraints:
    - {name: scald, delta: 0.05, stay: [expr: bath < 51.5]}
