package lp

import _ "example.com/planner/lp/internal/needs" // says what to install if CLP is missing
