# Steps of 10 seconds; levels in centimetres, flow in litres a minute. The outlet is partly clogged one time in three.
description: Filling the lower of two tanks without spilling the upper
states: [upper, lower]
controls: [flow]
bounds: {flow: [0, 12]}
parameters:
  pump: normal(1, 0.025)
  outlet: 0.3 * lognormal(0, 0.03) * (1 - 0.1 * bernoulli(0.33))
start:
  upper: uniform(8, 12)
  lower: uniform(4, 6)
let:
  between: 0.4 * sqrt(max(upper, 0))
next:
  upper: upper + 0.35 * pump * flow * lognormal(0, 0.04) - between + normal(0, 0.05)
  lower: lower + between - outlet * sqrt(max(lower, 0)) + laplace(0, 0.08)
logging:
  draws:
    level: uniform(18, 36)
    gain: uniform(0.1, 0.35)
  controls:
    flow: 1.1 * sqrt(level) + gain * (level - upper) + 0.08 * (level - lower) + normal(0, 0.3)
task:
  start: {upper: 10, lower: 5}
  horizon: 35
  cost:
    running: 0.01 * flow^2
  constraints:
    - name: filling
      delta: 0.05
      stay:
        - expr: upper < 38
      reach:
        - expr: lower > 27
