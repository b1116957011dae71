description: Feeding a boiler drum whose level first moves the wrong way
states: [level, water, bubbles]
hidden: [water, bubbles]
controls: [feed]
bounds: {feed: [-1, 1]}
parameters: {load: "normal(0, 0.01)"}
start: {water: "uniform(-0.1, 0.1)", level: water}
let:
  more: water + 0.2 * (feed - load) + normal(0, 0.01)
  fewer: 0.75 * bubbles - 0.4 * feed
next: {water: more, bubbles: fewer, level: "more + fewer + normal(0, 0.01)"}
logging:
  draws: {aim: "uniform(0.6, 1.6)", gain: "uniform(0.15, 0.35)"}
  controls: {feed: "gain * (aim - level) + normal(0, 0.05)"}
task:
  horizon: 30
  cost: {running: feed^2}
  constraints:
    - {name: level, delta: 0.05, stay: [expr: level > -0.45], reach: [box: {level: [0.8, 1.6]}]}
