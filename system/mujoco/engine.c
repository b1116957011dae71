//go:build mujoco

#include <math.h>
#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "engine.h"

// MuJoCo's error handler must not return, and its own ends the process. Ours jumps back to the call from Go.
static _Thread_local jmp_buf escape;
static _Thread_local char* fault;

#define ON_ERROR_RETURN(value) fault = message; if (setjmp(escape)) return value

static void on_error(const char* text) {
  snprintf(fault, MESSAGE_SIZE, "%s", text);
  longjmp(escape, 1);
}

// Warnings are read from mjData. The default handler prints them, and writes MUJOCO_LOG.TXT.
static void on_warning(const char* text) { (void)text; }

void planner_silence(void) {
  mju_user_error = on_error;
  mju_user_warning = on_warning;
}

// add_file puts a text among the virtual files. The two major versions share no way to do so.
static void add_file(mjVFS* files, const char* path, const char* text, int size) {
#if mjVERSION_HEADER >= 300
  mj_addBufferVFS(files, path, text, size);
#else
  mj_makeEmptyFileVFS(files, path, size);
  memcpy(files->filedata[0], text, size);
#endif
}

// planner_load compiles the file at path or, if size is positive, xml as if it were that file.
// Virtual files are matched by their base names, so they are used only where there is no real one.
mjModel* planner_load(const char* path, const char* xml, int size, char* message) {
  ON_ERROR_RETURN(NULL);
  mjVFS* files = mju_malloc(sizeof(mjVFS));
  mj_defaultVFS(files);
  if (size) add_file(files, path, xml, size);
  mjModel* m = mj_loadXML(path, files, message, MESSAGE_SIZE);
  mj_deleteVFS(files);
  mju_free(files);
  return m;
}

// planner_fits_rows reports whether qpos, qvel and act are a model's whole state, and each actuator
// has one control and at most one activation. Plugins, delays and sleeping bodies break that.
int planner_fits_rows(const mjModel* m) {
#if mjVERSION_HEADER >= 3012000
  if (m->nactuator != m->nu || m->opt.enableflags & mjENBL_SLEEP) return 0;
#endif
#if mjVERSION_HEADER >= 300
  if (mj_stateSize(m, mjSTATE_FULLPHYSICS & ~mjSTATE_TIME) != m->nq + m->nv + m->na) return 0;
#endif
  int activations = 0;
  for (int k = 0; k < m->nu; k++) activations += m->actuator_dyntype[k] != mjDYN_NONE;
  return activations == m->na;
}

mjData* planner_make_data(const mjModel* m, char* message) {
  ON_ERROR_RETURN(NULL);
  return mj_makeData(m);
}

// set_state leaves nothing of an earlier run in d, not even the solver's first guess.
static void set_state(const mjModel* m, mjData* d, const double* state, double time) {
  mju_copy(d->qpos, state, m->nq);
  mju_copy(d->qvel, state + m->nq, m->nv);
  mju_copy(d->act, state + m->nq + m->nv, m->na);
  mju_zero(d->qacc_warmstart, m->nv);
  memset(d->warning, 0, sizeof d->warning);
  d->time = time;
}

// set_drive takes the controls, and then the inputs' values.
static void set_drive(const mjModel* m, mjData* d, row_layout layout, const item* items, const double* drive) {
  const item* inputs = items + layout.points + layout.touches;
  double* targets[] = {[INPUT_CONTROL] = d->ctrl, [INPUT_JOINT] = d->qfrc_applied, [INPUT_BODY] = d->xfrc_applied};
  mju_copy(d->ctrl, drive, m->nu);
  mju_zero(d->qfrc_applied, m->nv);
  mju_zero(d->xfrc_applied, 6 * m->nbody);
  for (int k = 0; k < layout.inputs; k++) targets[inputs[k].kind][inputs[k].index] += drive[m->nu + k];
}

static void get_state(const mjModel* m, const mjData* d, double* state) {
  mju_copy(state, d->qpos, m->nq);
  mju_copy(state + m->nq, d->qvel, m->nv);
  mju_copy(state + m->nq + m->nv, d->act, m->na);
}

static int touches(const mjData* d, int geom) {
  for (const mjContact* c = d->contact; c < d->contact + d->ncon; c++) {
    if (c->dist <= 0 && (c->geom1 == geom || c->geom2 == geom)) return 1;
  }
  return 0;
}

// collide finds the contacts of the present positions.
static void collide(const mjModel* m, mjData* d) {
  mj_kinematics(m, d);
#if mjVERSION_HEADER >= 300
  mj_comPos(m, d);
  mj_flex(m, d);
#endif
  mj_collision(m, d);
}

static void count_touches(const mjData* d, const item* geoms, int count, double* touch) {
  for (int k = 0; k < count; k++) touch[k] += touches(d, geoms[k].index);
}

// blew_up reports whether MuJoCo met a bad number, upon which it has reset the state or the controls.
static int blew_up(const mjData* d) {
  const mjWarningStat* w = d->warning;
  return w[mjWARN_BADQPOS].number || w[mjWARN_BADQVEL].number || w[mjWARN_BADQACC].number || w[mjWARN_BADCTRL].number;
}

// advance steps one row in place. It returns 0 if the simulation blew up.
static int advance(const mjModel* m, mjData* d, row_layout layout, const item* points, double* row, int substeps, double time) {
  const item* geoms = points + layout.points;
  double *positions = row + m->nq + m->nv + m->na, *touch = positions + 3 * layout.points;
  set_state(m, d, row, time);
  set_drive(m, d, layout, points, touch + layout.touches);

  // A touch counts the state that a substep leaves. mj_step leaves the contacts of the state that it started
  // from, which the substep before left; or, under Runge-Kutta, those of its last stage, which are of no use.
  int reuse = m->opt.integrator != mjINT_RK4;
  mju_zero(touch, layout.touches);
  for (int s = 0; s < substeps; s++) {
    if (s && !reuse && layout.touches) {
      collide(m, d);
      count_touches(d, geoms, layout.touches, touch);
    }
    mj_step(m, d);
    if (blew_up(d)) return 0;
    if (s && reuse) count_touches(d, geoms, layout.touches, touch);
  }
  mj_checkPos(m, d);  // mj_step checks the state that it starts from, not the one that it leaves
  mj_checkVel(m, d);
  if (layout.touches) {
    collide(m, d);
    count_touches(d, geoms, layout.touches, touch);
    for (int k = 0; k < layout.touches && substeps; k++) touch[k] /= substeps;
  } else if (layout.points || !substeps) {
    mj_kinematics(m, d);  // which also normalises quaternions
  }

  for (int k = 0; k < layout.points; k++) {
    mju_copy3(positions + 3 * k, (points[k].kind == mjOBJ_SITE ? d->site_xpos : d->xpos) + 3 * points[k].index);
  }
  get_state(m, d, row);
  return !blew_up(d);
}

// planner_advance steps some rows in place. Those that blow up become NaN. It returns 0, or 1 with a message.
int planner_advance(const mjModel* m, mjData* d, row_layout layout, const item* items,
                    double* rows, int count, int substeps, double time, char* message) {
  ON_ERROR_RETURN(1);
  for (double* row = rows; row < rows + count * layout.width; row += layout.width) {
    if (isnan(row[0]) || !advance(m, d, layout, items, row, substeps, time)) {
      for (int k = 0; k < layout.width; k++) row[k] = NAN;
    } else if (d->warning[mjWARN_CONTACTFULL].number || d->warning[mjWARN_CNSTRFULL].number) {
      mju_error("there are more contacts than the model has room for");
    }
  }
  return 0;
}

// planner_bare is the plainest loop around mj_step. It replaces state by the last one.
int planner_bare(const mjModel* m, mjData* d, row_layout layout, const item* items,
                 double* state, const double* drives, int steps, int substeps, char* message) {
  ON_ERROR_RETURN(1);
  set_state(m, d, state, 0);
  for (int t = 0; t < steps; t++) {
    set_drive(m, d, layout, items, drives + t * (m->nu + layout.inputs));
    for (int s = 0; s < substeps; s++) mj_step(m, d);
  }
  get_state(m, d, state);
  return 0;
}
