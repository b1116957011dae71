#!/usr/bin/env bash
# Counts the instructions that an arm64 build of planner executes under qemu-user, with NEON and in plain Go.
# Usage: scripts/arm64-instructions.sh PLANNER
# Needs a C compiler and QEMU 7 or 8. QEMU_LD_PREFIX may name the root of the arm64 libraries.
set -euo pipefail
planner=${1:?give the path of a planner that was built for arm64}
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

# Debian ships QEMU's plugin interface without its header.
cc -O2 -shared -fPIC -x c -o "$scratch/count.so" - <<'C'
#include <stdint.h>
#include <stdio.h>

size_t qemu_plugin_tb_n_insns(void *block);
void qemu_plugin_register_vcpu_tb_exec_cb(void *block, void (*)(unsigned, void *), int flags, void *data);
void qemu_plugin_register_vcpu_tb_trans_cb(uint64_t id, void (*)(uint64_t, void *));
void qemu_plugin_register_atexit_cb(uint64_t id, void (*)(uint64_t, void *), void *data);

int qemu_plugin_version = 1;
static _Atomic size_t total;

static void executed(unsigned cpu, void *length) { total += (size_t)length; }
static void report(uint64_t id, void *unused) { fprintf(stderr, "instructions %zu\n", (size_t)total); }

static void translated(uint64_t id, void *block) {
	qemu_plugin_register_vcpu_tb_exec_cb(block, executed, 0, (void *)qemu_plugin_tb_n_insns(block));
}

int qemu_plugin_install(uint64_t id, void *info, int argc, char **argv) {
	qemu_plugin_register_vcpu_tb_trans_cb(id, translated);
	qemu_plugin_register_atexit_cb(id, report, NULL);
	return 0;
}
C

export GOMAXPROCS=1 OPENBLAS_NUM_THREADS=1 # idle threads would spin

# count SET ARGS... prints the instructions of one command.
count() {
	PLANNER_SIMD=$1 qemu-aarch64 -plugin "$scratch/count.so" "$planner" "${@:2}" --quiet 2>&1 >/dev/null |
		awk '$1 == "instructions" { print $2; next } { print >"/dev/stderr" }'
}

# rollout SET SYSTEM prints the instructions for each sample and time step, from the difference between two trials.
rollout() {
	local samples=1024 horizon=50 steps=10 short long
	local mpc=(mpc --system "$2" --samples "$samples" --horizon "$horizon" --warmup 1 --steps)
	short=$(count "$1" "${mpc[@]}" 1)
	long=$(count "$1" "${mpc[@]}" $((1 + steps)))
	awk "BEGIN { print ($long - $short) / ($samples * $horizon * $steps) }"
}

row() { awk "BEGIN { printf \"| %s | %.0f | %.0f | %.1f |\n\", \"$1\", $2, $3, $2 / $3 }"; }

echo '| instructions | plain Go | NEON | ratio |'
echo '|---|---|---|---|'
for system in cartpole quadcopter; do
	plain=$(rollout go "$system")
	neon=$(rollout neon "$system")
	row "MPPI on \`$system\`, for each sample and time step" "$plain" "$neon"
done
qemu-aarch64 "$planner" collect --system quadrotor --runs 2500 --out "$scratch/runs.arrow" --quiet >/dev/null
plain=$(count go solve --data "$scratch/runs.arrow")
neon=$(count neon solve --data "$scratch/runs.arrow")
row "\`solve\` of 2,500 quadrotor runs, whole process, in millions" "($plain / 1e6)" "($neon / 1e6)"
