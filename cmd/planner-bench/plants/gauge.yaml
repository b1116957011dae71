description: Filling a tank whose gauge reads in coarse steps
states: [reading, level]
hidden: [level]
controls: [valve]
bounds: {valve: [0, 1]}
constants: {notch: 0.25}
parameters: {supply: "normal(1, 0.02)"}
start: {level: "uniform(0.8, 1.2)", reading: notch * round(level / notch)}
let: {filled: "level + 0.5 * supply * valve - 0.06 * level + normal(0, 0.02)"}
next: {level: filled, reading: notch * round(filled / notch)}
logging:
  draws: {aim: "uniform(3, 5.2)", gain: "uniform(0.1, 0.4)"}
  controls: {valve: "0.12 * aim + gain * (aim - reading) + normal(0, 0.06)"}
task:
  horizon: 24
  cost: {running: valve}
  constraints:
    - {name: full, delta: 0.05, stay: [{expr: reading > 3.6, steps: [18, 24]}]}
