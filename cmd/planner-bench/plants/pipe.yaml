description: Heating a flow through a pipe whose dead time depends on that flow
states: [outlet, a, b, c, d, e]
hidden: [a, b, c, d, e]
controls: [heat, flow]
bounds: {heat: [0, 1], flow: [0.3, 1]}
parameters: {power: "normal(40, 0.6)"}
start: {outlet: "normal(20, 0.3)", a: 20, b: 20, c: 20, d: 20, e: 20}
next:
  a: a + flow * (20 - a) + power * heat + normal(0, 0.3)
  b: b + flow * (a - b)
  c: c + flow * (b - c)
  d: d + flow * (c - d)
  e: e + flow * (d - e)
  outlet: outlet + flow * (e - outlet) + normal(0, 0.2)
logging:
  draws: {aim: "uniform(40, 62)", pace: "uniform(0.45, 0.95)"}
  controls:
    flow: pace + normal(0, 0.05)
    heat: pace * (aim - 20) / 40 + 0.002 * (aim - outlet) + normal(0, 0.04)
task:
  horizon: 28
  cost: {running: heat + 0.6 * (1 - flow)}
  constraints:
    - {name: warm, delta: 0.05, stay: [{expr: outlet > 45, steps: [18, 28]}]}
