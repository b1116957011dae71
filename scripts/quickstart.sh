#!/bin/sh
# From a machine with only Go: installs the libraries, builds bin/planner and solves the quadrotor.
set -eu
cd "$(dirname "$0")/.."

scripts/setup.sh
go build -o bin/ ./cmd/planner

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
planner=$PWD/bin/planner
cd "$work"
"$planner" collect --system quadrotor --runs 2500 --out runs.arrow
"$planner" solve --data runs.arrow --out policy.json
"$planner" evaluate --policy policy.json --system quadrotor
echo "The program is $planner."
