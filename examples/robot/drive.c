/* Drives a rover with an exported policy, and prints the runs as a log for planner certify.
 * On a robot, sensors and motors take the place of place() and move(). */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "policy.c"

enum { X, Y };

static double uniform(void) { return rand() / (RAND_MAX + 1.0); }

/* A standard normal draw, by the Box-Muller transform. */
static double normal(void) {
    double radius = sqrt(-2 * log(1 - uniform()));
    return radius * cos(2 * acos(-1) * uniform());
}

/* place and move stand in for the rover, with the equations that `planner systems rover` prints. */
static void place(double *state) {
    state[X] = 0.6 * uniform() - 0.3;
    state[Y] = 0.6 * uniform() - 0.3;
}

static void move(double *state, const double *control) {
    double sand = 0.5 - 0.5 * tanh(3 * (hypot(state[X] - 5, state[Y] - 1) - 1.6));
    double error = (0.05 + 0.3 * sand) * hypot(control[X], control[Y]);
    state[X] += (1 - 0.25 * sand) * control[X] + error * normal();
    state[Y] += (1 - 0.25 * sand) * control[Y] + error * normal();
}

int main(int argc, char **argv) {
    int runs = argc == 2 ? atoi(argv[1]) : 0;
    if (runs < 1) {
        fputs("usage: drive RUNS\n", stderr);
        return 2;
    }
    puts("run,step,x,y,dx,dy");
    for (int run = 0; run < runs; run++) {
        double state[PLANNER_STATES], control[PLANNER_CONTROLS];
        place(state);
        planner_run memory;
        planner_reset(&memory, uniform()); /* a fresh draw for each run */
        for (int step = 0; step < PLANNER_HORIZON; step++) {
            if (planner_act(&memory, state, NULL, control) < 0) {
                fputs("the policy refused a reading\n", stderr);
                return 1;
            }
            printf("%d,%d,%.9g,%.9g,%.9g,%.9g\n", run, step, state[X], state[Y], control[X], control[Y]);
            move(state, control);
        }
        printf("%d,%d,%.9g,%.9g,,\n", run, PLANNER_HORIZON, state[X], state[Y]);
    }
    return 0;
}
