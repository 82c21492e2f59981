// Says in words which kernel a call would select, and why it would not select each of the others.
#ifndef LAUNCHER_EXPLAIN_H
#define LAUNCHER_EXPLAIN_H

#include <stdarg.h>
#include <stdio.h>

#include "call.h"

// Like snprintf at offset `length`. Returns the new length, whether or not it fits.
__attribute__((format(printf, 4, 5))) static inline size_t
launcher_append(char *buffer, size_t size, size_t length, const char *format, ...) {
  va_list values;
  va_start(values, format);
  const bool fits = buffer && length < size;
  const int added =
      vsnprintf(fits ? buffer + length : NULL, fits ? size - length : 0, format, values);
  va_end(values);
  return length + (size_t)added;
}

// What an explanation needs beside numbers.
typedef struct {
  const char *(*kernel)(const LauncherCatalog *catalog, int index);
  const char *(*status)(const LauncherCatalog *catalog, int status);
} LauncherWords;

// What became of a kernel that could serve the call.
static inline const char *launcher_verdict(const LauncherFunction *function,
                                           const LauncherChoice *selected, int index) {
  if (index == selected->kernel)
    return selected->tuned ? "selected by tuning" : "selected";
  if (selected->tuned)
    return "not the tuned one";
  return index >= function->general_count && selected->kernel < function->general_count
             ? "tuned for other sizes"
             : "no faster";
}

static inline size_t launcher_explain(const LauncherCall *call, LauncherWords words, char *buffer,
                                      size_t size) {
  const LauncherFunction *function = call->function;
  LauncherDecision decision;
  const LauncherStatus status = launcher_decide(call, &decision);
  size_t length = 0;
  if (status != LAUNCHER_OK)
    length = launcher_append(buffer, size, 0, "no kernel: %s\n",
                             words.status(function->catalog, status));

  for (int i = 0; call->status == LAUNCHER_OK && i < function->count; ++i) {
    LauncherChoice own_choice = {0};
    const LauncherStatus own =
        decision.loaded ? launcher_select_variant(&decision.choices, &call->job, i, &own_choice)
                        : launcher_check_fit(call, i);
    length = launcher_append(buffer, size, length,
                             "%s: ", words.kernel(function->catalog, function->first + i));
    if (own != LAUNCHER_OK || status != LAUNCHER_OK) {
      length = launcher_append(buffer, size, length, "%s\n",
                               own != LAUNCHER_OK ? launcher_strerror(own)
                                                  : "would serve these arguments");
      continue;
    }
    length = launcher_append(buffer, size, length, "%s, estimated at %.0f cycles",
                             launcher_verdict(function, &decision.choice, i), own_choice.cycles);
    const LauncherPartition *partition = &own_choice.partition;
    if (partition->worker_blocks > 1)
      length = launcher_append(buffer, size, length, ", cluster %dx%d",
                               partition->variant.cluster_m, partition->variant.cluster_n);
    if (partition->split_count > 0)
      length = launcher_append(buffer, size, length, ", %d splits", partition->variant.splits);
    length = launcher_append(buffer, size, length, "\n");
  }
  return length;
}

#endif
