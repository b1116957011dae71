"""A simulator for cart.yaml: one line of JSON in, one line out, for a batch of runs."""

import json
import sys

import numpy as np

DT = 0.5

for line in sys.stdin:
    request = json.loads(line)
    v = {name: np.array(column, dtype=float) for name, column in request["values"].items()}
    speed = v["speed"] + DT * (v["force"] + v["gust"]) / v["mass"]
    position = v["position"] + DT * speed
    print(json.dumps({"next": {"position": position.tolist(), "speed": speed.tolist()}}), flush=True)
