# Steps of 15 minutes; temperature in degrees Celsius, power in watts. The heat loss has two
# humps, since a window is left ajar on one morning in five.
description: Warming a room before people arrive
states: [temperature]
controls: [power]
bounds: {power: [0, 4000]}
constants: {dt: 900, capacity: 3.0e6}
parameters:
  loss: normal(70, 3) + 20 * bernoulli(0.2)
  outside: normal(4, 0.7)
start:
  temperature: uniform(14, 16)
next:
  temperature: temperature + dt / capacity * (power - loss * (temperature - outside)) + normal(0, 0.05)
logging:
  draws:
    target: uniform(19.5, 23.5)
    switch_on: uniform(0, 10)
    gain: uniform(300, 900)
  controls:
    power: "(t < switch_on ? 400 : 1200 + gain * (target - temperature)) + normal(0, 100)"
task:
  start: {temperature: 15}
  horizon: 32
  cost:
    running: power / 4000 # kWh
  constraints:
    - name: comfort
      delta: 0.05
      stay:
        - {box: {temperature: [19, 24]}, steps: [22, 32]}
