# Steps of 0.06 s; metres and radians. Each control is the angle asked of a joint's servo.
# Only the feet meet the floor, and the limbs pass through each other. Gusts push the chest.
description: A humanoid of 21 joints that walks forward (MuJoCo)
mujoco:
  substeps: 3
  points: [l_foot, r_foot]
  xml: |
    <mujoco model="humanoid">
      <compiler angle="radian"/>
      <option timestep="0.02" tolerance="1e-4"/>
      <size nconmax="8" njmax="64"/>
      <default>
        <joint limited="true" armature="0.1" damping="15"/>
        <geom type="capsule" contype="0" conaffinity="0" solref="0.04 1"/>
        <position kp="250" ctrllimited="true"/>
        <default class="arm"><joint damping="3"/><geom size="0.033"/><position kp="30"/></default>
      </default>
      <worldbody>
        <geom name="floor" type="plane" size="0 0 1" conaffinity="1"/>
        <body name="pelvis" pos="0 0 0.88">
          <freejoint/>
          <geom fromto="0 -0.06 0 0 0.06 0" size="0.09"/>
          <body name="chest" pos="0 0 0.1">
            <joint name="waist_yaw" axis="0 0 1" range="-0.7 0.7"/>
            <joint name="waist_pitch" axis="0 1 0" range="-0.5 0.8"/>
            <joint name="waist_roll" axis="1 0 0" range="-0.5 0.5"/>
            <geom fromto="0 0 0.1 0 0 0.3" size="0.1"/>
            <geom type="sphere" pos="0 0 0.52" size="0.085"/>
            <site name="neck" pos="0 0 0.38"/>
            <site name="head" pos="0 0 0.54"/>
            <body name="l_arm" pos="0 0.2 0.36" childclass="arm">
              <joint name="l_shoulder_pitch" axis="0 -1 0" range="-1.5 1.5"/>
              <joint name="l_shoulder_roll" axis="1 0 0" range="-0.2 1.5"/>
              <geom fromto="0 0 0 0 0 -0.26"/>
              <body name="l_forearm" pos="0 0 -0.26">
                <joint name="l_elbow" axis="0 -1 0" range="-0.1 2.2"/>
                <geom fromto="0 0 0 0 0 -0.26"/>
                <site name="l_hand" pos="0 0 -0.26"/>
              </body>
            </body>
            <body name="r_arm" pos="0 -0.2 0.36" childclass="arm">
              <joint name="r_shoulder_pitch" axis="0 -1 0" range="-1.5 1.5"/>
              <joint name="r_shoulder_roll" axis="-1 0 0" range="-0.2 1.5"/>
              <geom fromto="0 0 0 0 0 -0.26"/>
              <body name="r_forearm" pos="0 0 -0.26">
                <joint name="r_elbow" axis="0 -1 0" range="-0.1 2.2"/>
                <geom fromto="0 0 0 0 0 -0.26"/>
                <site name="r_hand" pos="0 0 -0.26"/>
              </body>
            </body>
          </body>
          <body name="l_thigh" pos="0 0.1 -0.06">
            <joint name="l_hip_roll" axis="1 0 0" range="-0.4 0.6"/>
            <joint name="l_hip_yaw" axis="0 0 1" range="-0.7 0.7"/>
            <joint name="l_hip_pitch" axis="0 -1 0" range="-0.7 1.8"/>
            <geom fromto="0 0 0 0 0 -0.38" size="0.055"/>
            <body name="l_shin" pos="0 0 -0.38">
              <joint name="l_knee" axis="0 1 0" range="0 2.3"/>
              <geom fromto="0 0 0 0 0 -0.36" size="0.042"/>
              <body name="l_foot" pos="0 0 -0.38">
                <joint name="l_ankle_pitch" axis="0 -1 0" range="-0.8 1"/>
                <joint name="l_ankle_roll" axis="1 0 0" range="-0.6 0.6"/>
                <geom type="box" pos="0.03 0 -0.04" size="0.12 0.055 0.02" contype="1"/>
                <site name="l_toe" pos="0.15 0 -0.05"/>
              </body>
            </body>
          </body>
          <body name="r_thigh" pos="0 -0.1 -0.06">
            <joint name="r_hip_roll" axis="-1 0 0" range="-0.4 0.6"/>
            <joint name="r_hip_yaw" axis="0 0 -1" range="-0.7 0.7"/>
            <joint name="r_hip_pitch" axis="0 -1 0" range="-0.7 1.8"/>
            <geom fromto="0 0 0 0 0 -0.38" size="0.055"/>
            <body name="r_shin" pos="0 0 -0.38">
              <joint name="r_knee" axis="0 1 0" range="0 2.3"/>
              <geom fromto="0 0 0 0 0 -0.36" size="0.042"/>
              <body name="r_foot" pos="0 0 -0.38">
                <joint name="r_ankle_pitch" axis="0 -1 0" range="-0.8 1"/>
                <joint name="r_ankle_roll" axis="-1 0 0" range="-0.6 0.6"/>
                <geom type="box" pos="0.03 0 -0.04" size="0.12 0.055 0.02" contype="1"/>
                <site name="r_toe" pos="0.15 0 -0.05"/>
              </body>
            </body>
          </body>
        </body>
      </worldbody>
      <actuator>
        <position name="waist_yaw" joint="waist_yaw" ctrlrange="-0.4 0.4"/>
        <position name="waist_pitch" joint="waist_pitch" ctrlrange="-0.3 0.5"/>
        <position name="waist_roll" joint="waist_roll" ctrlrange="-0.3 0.3"/>
        <position name="l_hip_roll" joint="l_hip_roll" ctrlrange="-0.25 0.4"/>
        <position name="l_hip_yaw" joint="l_hip_yaw" ctrlrange="-0.4 0.4"/>
        <position name="l_hip_pitch" joint="l_hip_pitch" ctrlrange="-0.5 1.3"/>
        <position name="l_knee" joint="l_knee" ctrlrange="0.05 1.8"/>
        <position name="l_ankle_pitch" joint="l_ankle_pitch" ctrlrange="-0.5 0.9"/>
        <position name="l_ankle_roll" joint="l_ankle_roll" ctrlrange="-0.4 0.4"/>
        <position name="r_hip_roll" joint="r_hip_roll" ctrlrange="-0.25 0.4"/>
        <position name="r_hip_yaw" joint="r_hip_yaw" ctrlrange="-0.4 0.4"/>
        <position name="r_hip_pitch" joint="r_hip_pitch" ctrlrange="-0.5 1.3"/>
        <position name="r_knee" joint="r_knee" ctrlrange="0.05 1.8"/>
        <position name="r_ankle_pitch" joint="r_ankle_pitch" ctrlrange="-0.5 0.9"/>
        <position name="r_ankle_roll" joint="r_ankle_roll" ctrlrange="-0.4 0.4"/>
        <position name="l_shoulder_pitch" joint="l_shoulder_pitch" ctrlrange="-1 1" class="arm"/>
        <position name="l_shoulder_roll" joint="l_shoulder_roll" ctrlrange="0 1" class="arm"/>
        <position name="l_elbow" joint="l_elbow" ctrlrange="0 1.5" class="arm"/>
        <position name="r_shoulder_pitch" joint="r_shoulder_pitch" ctrlrange="-1 1" class="arm"/>
        <position name="r_shoulder_roll" joint="r_shoulder_roll" ctrlrange="0 1" class="arm"/>
        <position name="r_elbow" joint="r_elbow" ctrlrange="0 1.5" class="arm"/>
      </actuator>
      <keyframe>
        <key qpos="0 0 0.834 1 0 0 0  0 0 0  0 0.15 0.5  0 0.15 0.5  0 0 0.35 0.7 0.35 0  0 0 0.35 0.7 0.35 0"/>
      </keyframe>
    </mujoco>
constants: {gusts: 5}
let:
  chest_fx: normal(0, gusts)
  chest_fy: normal(0, gusts)
inputs: [chest_fx, chest_fy]
task:
  horizon: 15
  cost:
    running: >-
      2 * (pelvis_vx - 0.9)^2 + pelvis_vy^2 + 0.2 * pelvis_y^2 + 50 * (pelvis_z - 0.82)^2
      + 30 * (pelvis_qx^2 + pelvis_qy^2) + 10 * pelvis_qz^2 + 2 * (waist_yaw^2 + waist_pitch^2 + waist_roll^2)
      + 10 * ((pelvis_x + 0.1 * pelvis_vx - (l_foot_x + r_foot_x) / 2 - 0.09)^2 + (pelvis_y + 0.1 * pelvis_vy - (l_foot_y + r_foot_y) / 2)^2)
      + 20 * max(0.2 - l_foot_y + r_foot_y, 0)^2
    terminal: >- # where the body is heading, against where its feet are
      40 * ((pelvis_x + 0.25 * pelvis_vx - (l_foot_x + r_foot_x) / 2 - 0.2)^2 + (pelvis_y + 0.25 * pelvis_vy - (l_foot_y + r_foot_y) / 2)^2)
      + 200 * (pelvis_z - 0.82)^2 + 100 * (pelvis_qx^2 + pelvis_qy^2)
  constraints:
    - {name: upright, delta: 0.05, stay: [expr: pelvis_z > 0.55 && pelvis_qx^2 + pelvis_qy^2 < 0.15]}
mpc:
  steps: 80
  horizon: 13
  knots: 5
  samples: 128
  crash: 100
  std: {
    waist_yaw_ctrl: 0.03, waist_pitch_ctrl: 0.03, waist_roll_ctrl: 0.03,
    l_hip_roll_ctrl: 0.06, l_hip_yaw_ctrl: 0.04, l_hip_pitch_ctrl: 0.2,
    l_knee_ctrl: 0.25, l_ankle_pitch_ctrl: 0.15, l_ankle_roll_ctrl: 0.06,
    r_hip_roll_ctrl: 0.06, r_hip_yaw_ctrl: 0.04, r_hip_pitch_ctrl: 0.2,
    r_knee_ctrl: 0.25, r_ankle_pitch_ctrl: 0.15, r_ankle_roll_ctrl: 0.06,
    l_shoulder_pitch_ctrl: 0.1, l_shoulder_roll_ctrl: 0.05, l_elbow_ctrl: 0.05,
    r_shoulder_pitch_ctrl: 0.1, r_shoulder_roll_ctrl: 0.05, r_elbow_ctrl: 0.05}
  guess: {
    l_hip_pitch_ctrl: 0.35, l_knee_ctrl: 0.7, l_ankle_pitch_ctrl: 0.35,
    r_hip_pitch_ctrl: 0.35, r_knee_ctrl: 0.7, r_ankle_pitch_ctrl: 0.35,
    l_shoulder_roll_ctrl: 0.15, l_elbow_ctrl: 0.5,
    r_shoulder_roll_ctrl: 0.15, r_elbow_ctrl: 0.5}
  success: {expr: "pelvis_x > 0.3 * 0.06 * t"} # a mean speed of 0.3 m/s
