description: Moving a vessel whose liquid sloshes unseen, and pushes back
states: [place, speed, wave, swell]
hidden: [wave, swell]
controls: [push]
bounds: {push: [-1, 1]}
parameters: {stiffness: "normal(0.5, 0.02)"}
start: {place: "uniform(-0.1, 0.1)", wave: "normal(0, 0.02)"}
let:
  rising: 0.96 * swell - stiffness * wave - 0.5 * push
  faster: 0.92 * speed + 0.25 * push + 0.12 * wave + normal(0, 0.008)
next: {swell: rising, wave: wave + rising, speed: faster, place: place + 0.5 * faster}
logging:
  draws: {aim: "uniform(3.5, 6.5)", gain: "uniform(0.06, 0.14)"}
  controls: {push: "gain * (aim - place) - 0.35 * speed + normal(0, 0.05)"}
task:
  horizon: 30
  cost: {running: push^2}
  constraints:
    - {name: arrive, delta: 0.05, reach: [box: {place: [4, 6], speed: [-0.15, 0.15]}]}
