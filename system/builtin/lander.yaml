# Steps of 1 s; metres, kilograms and newtons. The engine's roughness grows with its thrust,
# and the craft gets lighter as it burns fuel.
description: A lunar lander braking to a hover gate
states: [altitude, climb, fuel]
controls: [thrust]
bounds: {thrust: [0, 6000]}
constants: {gravity: 1.62, exhaust: 3000}
parameters:
  dry_mass: uniform(995, 1005)
start:
  altitude: uniform(290, 310)
  climb: uniform(-21, -19)
  fuel: uniform(195, 205)
let:
  force: thrust * normal(1, 0.03)
  lift: force / (dry_mass + fuel) - gravity
next:
  altitude: altitude + climb + lift / 2
  climb: climb + lift
  fuel: fuel - force / exhaust
logging:
  draws:
    gate: uniform(5, 45)
    sink: uniform(0, 6)
  let:
    left: max(20 - t, 3)
  controls:
    thrust: 1190 * (gravity + 6 * (gate - altitude) / left^2 - (4 * climb - 2 * sink) / left) + normal(0, 100)
task:
  start: {altitude: 300, climb: -20, fuel: 200}
  horizon: 20
  cost:
    running: ((thrust - 1950) / 1000)^2 # wear, from throttling away from hover
  constraints:
    - name: gate
      delta: 0.05
      stay:
        - expr: altitude > 5
      reach:
        - box: {altitude: [5, 40], climb: [-3, 1]}
