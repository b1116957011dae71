# Steps of half an hour; concentrations in g/L. Growth follows Haldane's law, so too much
# substrate slows it, and the noise grows with the biomass.
description: A fed-batch culture that is poisoned by overfeeding
states: [biomass, substrate]
controls: [feed]
bounds: {feed: [0, 4]}
constants: {dt: 0.5, yield: 0.5, saturation: 0.6, inhibition: 6}
parameters:
  vigour: 0.22 * lognormal(0, 0.04)
start:
  biomass: uniform(0.9, 1.1)
  substrate: uniform(0.8, 1.2)
let:
  growth: dt * biomass * vigour * substrate / (saturation + substrate + substrate^2 / inhibition)
  eaten: min(growth / yield, substrate + dt * feed)
next:
  biomass: (biomass + yield * eaten) * lognormal(0, 0.01)
  substrate: (substrate + dt * feed - eaten) * lognormal(0, 0.02)
logging:
  draws:
    level: uniform(0.3, 1.6)
    ration: uniform(0.12, 0.26)
  controls:
    feed: (ration * biomass + 0.4 * (level - substrate)) * lognormal(0, 0.1)
task:
  start: {biomass: 1, substrate: 1}
  horizon: 40
  cost:
    running: 0.5 * feed
    terminal: substrate # what is left must be washed out
  constraints:
    - name: harvest
      delta: 0.05
      stay:
        - expr: substrate < 3
      reach:
        - expr: biomass > 6
