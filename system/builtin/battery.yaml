# Steps of 30 seconds; current in amperes, temperature in kelvin, polarisation in millivolts.
# Resistance falls as the cell warms, and one cell in four is aged.
description: Charging a cell quickly without overheating it
states: [charge, temperature, polarisation]
controls: [current]
bounds: {current: [0, 12]}
parameters:
  ohms: 0.03 * lognormal(0, 0.04) * (1 + 0.2 * bernoulli(0.25))
  capacity: normal(3, 0.04) # ampere hours
start:
  charge: uniform(0.18, 0.22)
  temperature: uniform(296, 300)
  polarisation: 0
let:
  resistance: ohms * exp(-0.015 * (temperature - 298))
next:
  charge: charge + current / (120 * capacity) + normal(0, 0.0005)
  temperature: temperature + 0.6 * resistance * current^2 - 0.03 * (temperature - 298) + 0.06 * student(5)
  polarisation: 0.8 * polarisation + 100 * resistance * current + normal(0, 0.2 + 0.1 * current)
logging:
  draws:
    rate: uniform(4, 8)
    limit: uniform(306, 320)
    full: uniform(0.78, 0.95)
  controls:
    current: min(rate, min(0.9 * (limit - temperature) + 3, 60 * (full - charge))) + normal(0, 0.15)
task:
  start: {charge: 0.2, temperature: 298, polarisation: 0}
  horizon: 50
  cost:
    running: 1 - charge # time spent far from full
  constraints:
    - name: cool and charged
      delta: 0.05
      stay:
        - expr: temperature < 316
      reach:
        - box: {charge: [0.76, 0.98]}
