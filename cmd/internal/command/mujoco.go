package command

import _ "example.com/planner/system/mujoco" // MJCF models, and the robots
