# Steps of a year; stocks in thousands of tonnes. A small stock of prey recruits poorly, and predators saturate.
description: Fishing a stock that has a predator and can collapse
states: [prey, predators]
controls: [effort]
bounds: {effort: [0, 1]}
parameters:
  growth: normal(0.8, 0.03)
  catchability: 0.5 * lognormal(0, 0.05)
start:
  prey: uniform(650, 750)
  predators: uniform(18, 22)
let:
  eaten: 3 * prey / (300 + prey)
next:
  prey: prey * exp(growth * (1 - prey / 1000) * prey / (prey + 80) - catchability * effort - eaten * predators / prey + normal(0, 0.05))
  predators: predators * exp(0.12 * eaten - 0.22 + normal(0, 0.04))
logging:
  draws:
    usual: uniform(0.2, 0.8)
    caution: uniform(0.1, 0.8)
  controls:
    effort: usual + caution * (prey - 550) / 1000 + normal(0, 0.04)
task:
  start: {prey: 700, predators: 20}
  horizon: 16
  cost:
    running: 1 - effort # idle boats
  constraints:
    - name: stock
      delta: 0.05
      stay:
        - expr: prey > 330
