#include <mujoco/mujoco.h>

// An input is added to an actuator's control, a generalised force or a body's force.
enum { INPUT_CONTROL, INPUT_JOINT, INPUT_BODY };

// A point is a site or a body; an input is one of the above. index counts within the kind.
typedef struct { int kind, index; } item;

// A row is one run: qpos, qvel, act, three numbers per point, one per touch, ctrl, and the inputs.
typedef struct { int width, points, touches, inputs; } row_layout;

enum { MESSAGE_SIZE = 1000 };

void planner_silence(void);
mjModel* planner_load(const char* path, const char* xml, int size, char* message);
int planner_fits_rows(const mjModel* m);
mjData* planner_make_data(const mjModel* m, char* message);
int planner_advance(const mjModel* m, mjData* d, row_layout layout, const item* items,
                    double* rows, int count, int substeps, double time, char* message);
int planner_bare(const mjModel* m, mjData* d, row_layout layout, const item* items,
                 double* state, const double* drives, int steps, int substeps, char* message);
