# Steps of half a second; rotor speed in radians a second, blade pitch in degrees. The wind is not logged, and gusts last.
description: Holding a wind turbine below overspeed while giving up the least power
states: [rotor, blade, gust]
hidden: [gust]
controls: [command]
bounds: {command: [0, 25]}
parameters:
  wind: normal(14, 0.25)
start:
  rotor: uniform(1.15, 1.25)
  blade: uniform(7, 9)
  gust: normal(0, 0.4)
next:
  rotor: rotor + 0.00075 * (wind + gust)^2 * exp(-blade / 14) - 0.058 * rotor^2 + normal(0, 0.002)
  blade: blade + clip(0.5 * (command - blade), -2, 2)
  gust: 0.7 * gust + normal(0, 0.285)
logging:
  draws:
    rated: uniform(1.1, 1.45)
    gain: uniform(4, 16)
  controls:
    command: 8 - 22 * (rated - 1.2) + gain * (rotor - rated) + normal(0, 0.6)
task:
  start: {rotor: 1.2, blade: 8}
  horizon: 40
  cost:
    running: 2 - rotor^2
  constraints:
    - name: overspeed
      delta: 0.05
      stay:
        - expr: rotor < 1.42
