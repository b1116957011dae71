# Steps of 0.1 s; metres and radians. Each control is the speed asked of a joint's servo. The hand carries a
# load that is never logged, and the servos are noisy. A post and a ball stand between the hand and its goal.
# The open-loop task keeps the hand clear of them; in the closed-loop one no link may touch them.
description: An arm of seven joints that reaches past obstacles (MuJoCo)
mujoco:
  substeps: 5
  points: [hand]
  touch: [post, ball]
  xml: |
    <mujoco model="arm">
      <compiler angle="radian"/>
      <option timestep="0.02" gravity="0 0 0"/> <!-- the servos cancel the arm's own weight -->
      <size nconmax="20" njmax="60"/>
      <default>
        <joint limited="true" range="-2.8 2.8" armature="0.5" damping="20"/>
        <geom type="capsule" size="0.04" density="800" contype="1" conaffinity="0" condim="1"/>
        <motor gear="20" ctrllimited="true" ctrlrange="-1.5 1.5"/>
      </default>
      <worldbody>
        <geom name="post" fromto="0.55 0 0 0.55 0 0.5" size="0.07" conaffinity="1"/>
        <geom name="ball" type="sphere" pos="0.5 0.1 0.95" size="0.1" conaffinity="1"/>
        <body name="shoulder" pos="0 0 0.35">
          <joint name="q1" axis="0 0 1"/>
          <joint name="q2" axis="0 1 0" range="-1.8 1.8"/>
          <joint name="q3" axis="0 0 1"/>
          <geom fromto="0 0 0 0 0 0.4"/>
          <body name="elbow" pos="0 0 0.4">
            <joint name="q4" axis="0 1 0" range="-0.1 2.7"/>
            <joint name="q5" axis="0 0 1"/>
            <geom fromto="0 0 0 0 0 0.38"/>
            <body name="wrist" pos="0 0 0.38">
              <joint name="q6" axis="0 1 0" range="-2 2"/>
              <joint name="q7" axis="1 0 0" range="-2 2"/>
              <geom fromto="0 0 0 0 0 0.14" size="0.03"/>
              <body name="hand" pos="0 0 0.14"><geom type="sphere"/></body>
            </body>
          </body>
        </body>
      </worldbody>
      <actuator>
        <motor name="u1" joint="q1"/> <motor name="u2" joint="q2"/> <motor name="u3" joint="q3"/> <motor name="u4" joint="q4"/>
        <motor name="u5" joint="q5"/> <motor name="u6" joint="q6"/> <motor name="u7" joint="q7"/>
      </actuator>
    </mujoco>
constants: {noise: 0.03}
parameters:
  load: 0.05 + 0.1 * beta(2, 2)
start:
  q1: -0.8 + uniform(-0.03, 0.03)
  q2: 0.5 + uniform(-0.03, 0.03)
  q4: 1.6 + uniform(-0.03, 0.03)
  q6: 0.5 + uniform(-0.03, 0.03)
let:
  hand_fz: -9.81 * load
  u1_noise: normal(0, noise)
  u2_noise: normal(0, noise)
  u3_noise: normal(0, noise)
  u4_noise: normal(0, noise)
  u5_noise: normal(0, noise)
  u6_noise: normal(0, noise)
  u7_noise: normal(0, noise)
inputs: [hand_fz, u1_noise, u2_noise, u3_noise, u4_noise, u5_noise, u6_noise, u7_noise]
logging:
  # The base swings to about the goal's bearing, while the shoulder and the elbow lift the hand over the post.
  draws:
    bearing: uniform(0.72, 0.88)
    lift: uniform(0.47, 0.72)
    lean: lift * uniform(0.2, 0.8)
    unbend: lift - lean
  let:
    arc: "t < 16 ? sin(pi * (t + 1) / 16) : 0"
  controls:
    u1: 5 * (-0.8 + (bearing + 0.8) * min((t + 1) / 16, 1) - q1) + normal(0, 0.05)
    u2: 5 * (0.5 - lean * arc - q2) + normal(0, 0.05)
    u3: -3 * q3 + normal(0, 0.05)
    u4: 5 * (1.6 - unbend * arc - q4) + normal(0, 0.05)
    u5: -3 * q5 + normal(0, 0.05)
    u6: 3 * (0.5 - q6) + normal(0, 0.05)
    u7: -3 * q7 + normal(0, 0.05)
task:
  states: [q1, q2, q3, q4, q5, q6, q7, hand_x, hand_y, hand_z]
  start: {q1: -0.8, q2: 0.5, q3: 0, q4: 1.6, q5: 0, q6: 0.5, q7: 0}
  horizon: 20
  cost:
    running: 0.1 * (u1^2 + u2^2 + u3^2 + u4^2 + u5^2 + u6^2 + u7^2)
  constraints:
    - name: reach
      delta: 0.05
      avoid: # the obstacles, widened by the hand's radius and a margin
        - ball: {axes: [hand_x, hand_y, hand_z], center: [0.55, 0, 0.5], radius: 0.16}
        - expr: hypot(hand_x - 0.55, hand_y) <= 0.16 && hand_z <= 0.5
        - ball: {axes: [hand_x, hand_y, hand_z], center: [0.5, 0.1, 0.95], radius: 0.15}
      reach:
        - ball: {axes: [hand_x, hand_y, hand_z], center: [0.41, 0.42, 0.39], radius: 0.08}
mpc:
  steps: 50
  horizon: 16
  knots: 4
  samples: 128
  std: {u1: 0.3, u2: 0.3, u3: 0.3, u4: 0.3, u5: 0.3, u6: 0.3, u7: 0.3}
  task:
    cost:
      running: >-
        hypot(hand_x - 0.41, hand_y - 0.42, hand_z - 0.39)
        + 0.02 * (u1^2 + u2^2 + u3^2 + u4^2 + u5^2 + u6^2 + u7^2)
      terminal: 5 * hypot(hand_x - 0.41, hand_y - 0.42, hand_z - 0.39)
    constraints:
      - {name: clear, delta: 0.05, stay: [expr: post_touch + ball_touch == 0]}
  success: {expr: "hypot(hand_x - 0.41, hand_y - 0.42, hand_z - 0.39) < 0.05", hold: 5}
