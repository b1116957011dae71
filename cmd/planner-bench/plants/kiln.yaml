description: Heating a kiln whose thermometer is read only at every fifth step
states: [reading, heat]
hidden: [heat]
controls: [power]
bounds: {power: [0, 1]}
parameters: {loss: "normal(0.1, 0.003)"}
start: {heat: "uniform(28, 32)", reading: heat}
let: {warmer: "heat + 10 * power - loss * (heat - 20) + normal(0, 0.4)"}
next:
  heat: warmer
  reading: "t - 5 * floor(t / 5) == 4 ? warmer + normal(0, 0.3) : reading"
logging:
  draws: {aim: "uniform(64, 90)", gain: "uniform(0.002, 0.01)"}
  controls: {power: "(aim - 20) / 100 + gain * (aim - reading) + normal(0, 0.06)"}
task:
  horizon: 30
  cost: {running: power}
  constraints:
    - {name: hot, delta: 0.05, stay: [{expr: reading > 68, steps: [20, 30]}]}
