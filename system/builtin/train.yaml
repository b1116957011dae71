# Steps of 0.2 s; six vehicles, each with its travel in metres and its speed. Couplers stiffen
# as they stretch, and the load of the wagons is unknown.
description: A freight train, driven from both ends, that must not strain a coupler
states: [p1, v1, p2, v2, p3, v3, p4, v4, p5, v5, p6, v6]
controls: [front, rear]
bounds: {front: [-3, 3], rear: [-3, 3]}
constants: {dt: 0.2, spring: 3, stiffening: 4, damper: 0.6, jolt: 0.012}
parameters:
  load: 0.94 + 0.12 * beta(2, 2)
start:
  p1: normal(0, 0.03)
  v1: normal(0, 0.03)
  p2: normal(0, 0.03)
  v2: normal(0, 0.03)
  p3: normal(0, 0.03)
  v3: normal(0, 0.03)
  p4: normal(0, 0.03)
  v4: normal(0, 0.03)
  p5: normal(0, 0.03)
  v5: normal(0, 0.03)
  p6: normal(0, 0.03)
  v6: normal(0, 0.03)
let:
  f1: spring * (p1 - p2) + stiffening * (p1 - p2)^3 + damper * (v1 - v2)
  f2: spring * (p2 - p3) + stiffening * (p2 - p3)^3 + damper * (v2 - v3)
  f3: spring * (p3 - p4) + stiffening * (p3 - p4)^3 + damper * (v3 - v4)
  f4: spring * (p4 - p5) + stiffening * (p4 - p5)^3 + damper * (v4 - v5)
  f5: spring * (p5 - p6) + stiffening * (p5 - p6)^3 + damper * (v5 - v6)
  w1: v1 + dt * (front - f1) + normal(0, jolt)
  w2: v2 + dt * (f1 - f2) / load + normal(0, jolt)
  w3: v3 + dt * (f2 - f3) / load + normal(0, jolt)
  w4: v4 + dt * (f3 - f4) / load + normal(0, jolt)
  w5: v5 + dt * (f4 - f5) / load + normal(0, jolt)
  w6: v6 + dt * (f5 + rear) + normal(0, jolt)
next:
  p1: p1 + dt * w1
  v1: w1
  p2: p2 + dt * w2
  v2: w2
  p3: p3 + dt * w3
  v3: w3
  p4: p4 + dt * w4
  v4: w4
  p5: p5 + dt * w5
  v5: w5
  p6: p6 + dt * w6
  v6: w6
logging:
  draws:
    goal: uniform(5, 7)
    share: uniform(0.2, 0.8)
  let:
    left: max(12 - dt * t, 2)
    pull: min(0.2 + t / 10, 1) * 6 * (6 * (goal - (p1 + p3 + p4 + p6) / 4) / left^2 - (v1 + v3 + v4 + v6) / left)
  controls:
    front: share * pull + normal(0, 0.1)
    rear: (1 - share) * pull + normal(0, 0.1)
task:
  start: {p1: 0, v1: 0, p2: 0, v2: 0, p3: 0, v3: 0, p4: 0, v4: 0, p5: 0, v5: 0, p6: 0, v6: 0}
  horizon: 60
  cost:
    running: 0.2 * (front^2 + 2 * rear^2)
  constraints:
    - name: arrival
      delta: 0.05
      stay:
        - expr: abs(p1 - p2) < 0.36 && abs(p5 - p6) < 0.36
      reach:
        - box: {p1: [5, 7.2], v1: [-0.6, 0.6]}
