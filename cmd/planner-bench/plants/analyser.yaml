description: Dosing a reactor whose analyser gives a new reading only at every fourth step
states: [reading, purity]
hidden: [purity]
controls: [dose]
bounds: {dose: [0, 1]}
parameters: {strength: "normal(1, 0.02)"}
start: {purity: "uniform(1.8, 2.2)", reading: purity}
let: {purer: "0.85 * purity + 1.5 * strength * dose + normal(0, 0.06)"}
next:
  purity: purer
  reading: "t - 4 * floor(t / 4) == 3 ? purer + normal(0, 0.05) : reading"
logging:
  draws: {aim: "uniform(4.5, 8)", gain: "uniform(0.01, 0.06)"}
  controls: {dose: "0.1 * aim + gain * (aim - reading) + normal(0, 0.06)"}
task:
  horizon: 24
  cost: {running: dose}
  constraints:
    - {name: pure, delta: 0.05, stay: [{expr: reading > 5.5, steps: [16, 24]}]}
