# Steps of a week; shares of the population, and beds for 100,000 people. Spreading events give the noise a heavy tail.
description: Keeping an outbreak within the hospitals' beds by the mildest measures
states: [susceptible, infected, beds]
controls: [distancing]
bounds: {distancing: [0, 0.8]}
parameters:
  contact: 1.25 * lognormal(0, 0.03)
  compliance: 0.9 + 0.1 * beta(2, 2)
start:
  susceptible: uniform(0.93, 0.97)
  infected: uniform(0.008, 0.012)
  beds: uniform(8, 12)
let:
  caught: contact * (1 - compliance * distancing) * susceptible * infected * exp(0.04 * student(6))
next:
  susceptible: susceptible - caught
  infected: 0.35 * infected + caught
  beds: 0.6 * beds + 600 * infected + normal(0, 0.4)
logging:
  draws:
    usual: uniform(0.15, 0.45)
    alarm: uniform(0.001, 0.006)
  controls:
    distancing: usual + alarm * (beds - 20) + normal(0, 0.03)
task:
  start: {susceptible: 0.95, infected: 0.01, beds: 10}
  horizon: 20
  cost:
    running: distancing^2
  constraints:
    - name: capacity
      delta: 0.05
      stay:
        - expr: beds < 60
