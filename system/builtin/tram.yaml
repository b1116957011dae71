# Steps of a second; metres. The load is not logged, and the wheels slip more the harder they are driven.
description: A tram that climbs a rise and must reach its platform slowly
states: [distance, speed]
controls: [traction]
bounds: {traction: [-1.5, 1.5]}
parameters:
  mass: 0.95 + 0.1 * beta(2, 4)
start:
  distance: uniform(-0.5, 0.5)
  speed: uniform(0, 0.1)
let:
  slope: 0.25 * exp(-((distance - 70) / 25)^2)
  change: tanh(traction) / mass - slope - 0.03 * speed - 0.001 * speed^2 + (0.004 + 0.02 * traction^2) * student(4)
next:
  distance: distance + speed + change / 2
  speed: speed + change
logging:
  draws:
    cruise: uniform(6, 10)
    stop: uniform(150, 185)
  controls:
    traction: 0.15 + 0.25 * (min(cruise, 0.22 * (stop - distance)) - speed) + normal(0, 0.05)
task:
  start: {distance: 0, speed: 0}
  horizon: 30
  cost:
    running: max(traction, 0)^2 + 0.1 * traction^2
  constraints:
    - name: platform
      delta: 0.05
      reach:
        - box: {distance: [148, 185], speed: [-1, 3.5]}
