# Steps of 0.02 s; metres and radians. The controls are the thrust beyond hovering, per unit
# of mass, and three angular accelerations. The trees were placed uniformly in [2, 8]².
# The open-loop task is a hop to the forest's edge; the closed-loop one crosses it.
description: A quadcopter in a forest
states: [px, py, pz, vx, vy, vz, roll, pitch, yaw, roll_rate, pitch_rate, yaw_rate]
controls: [thrust, roll_push, pitch_push, yaw_push]
bounds: {thrust: [-9.81, 9.81], roll_push: [-20, 20], pitch_push: [-20, 20], yaw_push: [-20, 20]}
constants: {dt: 0.02, gravity: 9.81, drag: 0.1, noise: 0.3}
start:
  px: uniform(-0.05, 0.05)
  py: uniform(-0.05, 0.05)
  pz: uniform(1.95, 2.05)
  vx: 0
  vy: 0
  vz: 0
  roll: 0
  pitch: 0
  yaw: 0
  roll_rate: 0
  pitch_rate: 0
  yaw_rate: 0
let:
  lift: gravity + thrust + normal(0, noise)
  lean: cos(roll) * sin(pitch)
  new_vx: vx + dt * (lift * (lean * cos(yaw) + sin(roll) * sin(yaw)) - drag * vx)
  new_vy: vy + dt * (lift * (lean * sin(yaw) - sin(roll) * cos(yaw)) - drag * vy)
  new_vz: vz + dt * (lift * cos(roll) * cos(pitch) - gravity - drag * vz)
  rolling: roll_rate + dt * (roll_push + normal(0, noise))
  pitching: pitch_rate + dt * (pitch_push + normal(0, noise))
  yawing: yaw_rate + dt * (yaw_push + normal(0, noise))
next:
  px: px + dt * new_vx
  py: py + dt * new_vy
  pz: pz + dt * new_vz
  vx: new_vx
  vy: new_vy
  vz: new_vz
  roll: roll + dt * rolling
  pitch: pitch + dt * pitching
  yaw: yaw + dt * yawing
  roll_rate: rolling
  pitch_rate: pitching
  yaw_rate: yawing
logging:
  draws:
    aim_x: uniform(0.9, 2)
    aim_y: uniform(0.9, 2)
    aim_z: uniform(1.8, 2.4)
  controls:
    thrust: 6 * (aim_z - pz) - 4 * vz + normal(0, 0.3)
    roll_push: 40 * (clip(-0.3 * (aim_y - py) + 0.25 * vy, -0.4, 0.4) - roll) - 10 * roll_rate + normal(0, 0.3)
    pitch_push: 40 * (clip(0.3 * (aim_x - px) - 0.25 * vx, -0.4, 0.4) - pitch) - 10 * pitch_rate + normal(0, 0.3)
    yaw_push: -20 * yaw - 8 * yaw_rate + normal(0, 0.3)
task:
  start: {px: 0, py: 0, pz: 2, vx: 0, vy: 0, vz: 0, roll: 0, pitch: 0, yaw: 0, roll_rate: 0, pitch_rate: 0, yaw_rate: 0}
  horizon: 70
  cost:
    running: 0.01 * (thrust^2 + roll_push^2 + pitch_push^2 + yaw_push^2)
  constraints:
    - name: hop
      delta: 0.05
      between_steps: false
      avoid: &trees
        - ball: {axes: [px, py], center: [2.81, 7.08], radius: 0.3}
        - ball: {axes: [px, py], center: [6.58, 3.53], radius: 0.3}
        - ball: {axes: [px, py], center: [4.97, 4.70], radius: 0.3}
        - ball: {axes: [px, py], center: [5.91, 6.73], radius: 0.3}
        - ball: {axes: [px, py], center: [2.56, 2.17], radius: 0.3}
        - ball: {axes: [px, py], center: [7.01, 4.60], radius: 0.3}
        - ball: {axes: [px, py], center: [6.57, 2.01], radius: 0.3}
        - ball: {axes: [px, py], center: [4.67, 6.33], radius: 0.3}
        - ball: {axes: [px, py], center: [3.37, 7.67], radius: 0.3}
        - ball: {axes: [px, py], center: [7.41, 2.18], radius: 0.3}
        - ball: {axes: [px, py], center: [2.15, 5.25], radius: 0.3}
        - ball: {axes: [px, py], center: [7.63, 4.29], radius: 0.3}
        - ball: {axes: [px, py], center: [3.30, 4.53], radius: 0.3}
        - ball: {axes: [px, py], center: [2.17, 3.33], radius: 0.3}
        - ball: {axes: [px, py], center: [4.63, 4.97], radius: 0.3}
      stay: &airborne
        - box: {pz: [0, .inf]}
      reach:
        - ball: {axes: [px, py, pz], center: [1.5, 1.5, 2], radius: 0.6}
mpc:
  steps: 400
  horizon: 50
  std: {thrust: 2, roll_push: 4, pitch_push: 4, yaw_push: 4}
  rollouts: 1
  crash: 10000
  task:
    cost:
      running: >-
        10 * ((px - 10)^2 + (py - 10)^2 + (pz - 2)^2) + vx^2 + vy^2 + vz^2
        + 5 * (roll^2 + pitch^2 + yaw^2) + 0.1 * (roll_rate^2 + pitch_rate^2 + yaw_rate^2)
        + 0.01 * (thrust^2 + roll_push^2 + pitch_push^2 + yaw_push^2)
    constraints:
      - {name: crash, delta: 0.05, between_steps: false, avoid: *trees, stay: *airborne}
  success: {expr: "hypot(px - 10, py - 10, pz - 2) < 1"}
