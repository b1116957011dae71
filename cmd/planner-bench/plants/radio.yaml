description: Driving a cart over a radio link that drops commands in bursts
states: [place, speed, held, down]
hidden: [held, down]
controls: [push]
bounds: {push: [-1, 1]}
start: {place: "uniform(-0.1, 0.1)"}
let:
  lost: "uniform(0, 1) < (down > 0.5 ? 0.6 : 0.05) ? 1 : 0"
  applied: "lost > 0.5 ? held : push"
  faster: 0.8 * speed + 0.3 * applied + normal(0, 0.01)
next: {down: lost, held: applied, speed: faster, place: place + 0.5 * faster}
logging:
  draws: {aim: "uniform(4, 7)", gain: "uniform(0.12, 0.3)"}
  controls: {push: "gain * (aim - place) - 0.3 * speed + normal(0, 0.08)"}
task:
  horizon: 24
  cost: {running: push^2}
  constraints:
    - {name: arrive, delta: 0.05, reach: [box: {place: [4.2, 7]}]}
