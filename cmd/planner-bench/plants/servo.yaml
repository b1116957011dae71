description: Steering a cart by a servo of limited speed, whose position is not logged
states: [position, speed, vane]
hidden: [vane]
controls: [command]
bounds: {command: [-1, 1]}
start: {position: "normal(0, 0.03)", speed: 0, vane: 0}
next:
  vane: vane + clip(0.6 * (command - vane), -0.2, 0.2)
  speed: 0.85 * speed + 0.05 * vane + normal(0, 0.003)
  position: position + speed
logging:
  draws: {aim: "uniform(0.7, 1.3)", gain: "uniform(0.3, 0.8)"}
  controls: {command: "gain * (aim - position) - 4 * speed + normal(0, 0.12)"}
task:
  horizon: 30
  cost: {running: (position - 1)^2 + 0.02 * command^2}
  constraints:
    - {name: stop, delta: 0.05, stay: [expr: position < 1.1]}
