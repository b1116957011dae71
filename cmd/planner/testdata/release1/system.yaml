states: [x]
controls: [u]
start: {x: "uniform(-0.2, 0.2)"}
next: {x: "x + u + u^2 / 2 + normal(0, 0.1)"}
logging: {controls: {u: "uniform(0, 1)"}}
task:
  start: {x: 0}
  horizon: 2
  cost: {running: u^2}
  constraints: [{name: far, delta: 0.2, reach: [expr: x > 1]}]
