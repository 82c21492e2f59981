// The words with which an operation's table describes each of its tensors. The generator and the
// launcher share them.
#ifndef LAUNCHER_TENSOR_H
#define LAUNCHER_TENSOR_H

#include <stdbool.h>

// The size of the problem that a tensor's rows, or its columns, run along.
typedef enum {
  LAUNCHER_AXIS_NONE, // it has one row, or one column
  LAUNCHER_AXIS_M,
  LAUNCHER_AXIS_N,
  LAUNCHER_AXIS_K,
  LAUNCHER_AXIS_BATCH,
} LauncherAxis;

typedef enum {
  LAUNCHER_ROLE_OPERAND, // the main loop multiplies it: A, B or a second B
  LAUNCHER_ROLE_INPUT,   // the epilogue reads it: C or a named input
  LAUNCHER_ROLE_OUTPUT,  // the epilogue writes it: D, a named output, or D's scales
  LAUNCHER_ROLE_SCALE,   // it has a factor for each block of an operand
  LAUNCHER_ROLE_INDEX,   // it has positions in other tensors: the ends of groups, or rows
} LauncherRole;

// What arrays on the device decide about an operation's rows. The host never reads those.
typedef struct {
  // The axis that is cut into groups, or none. A problem's batches are then its groups.
  LauncherAxis groups;
  bool gathers, scatters; // indices pick the rows of A, and those of D
} LauncherRouting;

static inline bool launcher_is_grouped(LauncherRouting routing) {
  return routing.groups != LAUNCHER_AXIS_NONE;
}

static inline bool launcher_is_routed(LauncherRouting routing) {
  return launcher_is_grouped(routing) || routing.gathers || routing.scatters;
}

// When a call touches a tensor.
typedef enum {
  LAUNCHER_USE_WITH_BETA, // only if beta is not 0
  LAUNCHER_USE_ALWAYS,
  LAUNCHER_USE_NEVER,
} LauncherUse;

#endif
