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
static inline const char *launcher_verdict(const LauncherDecision *decision, int index) {
  const LauncherChoices *choices = &decision->choices;
  const LauncherChoice *selected = &decision->choice;
  if (index == selected->kernel)
    return selected->tuned ? "selected by tuning" : "selected";
  if (selected->tuned)
    return "not the tuned one";
  if (index >= choices->general_count && selected->kernel < choices->general_count)
    return "tuned for other sizes";
  return choices->residency[index].rank < choices->residency[selected->kernel].rank
             ? "another architecture comes first"
             : "no faster";
}

// Why a kernel cannot serve the call. For ERROR_ARCH it names the device's own `arch`.
static inline const char *launcher_reason(const LauncherDecision *decision, LauncherStatus status) {
  return status == LAUNCHER_ERROR_ARCH && decision->loaded
             ? launcher_arch_for(decision->loaded->device.compute_capability).refusal
             : launcher_strerror(status);
}

// Why a kernel was never loaded.
static inline const char *launcher_spare_verdict(const LauncherFunction *function, int index) {
  return index < function->general_count ? "not loaded, since another architecture comes first"
                                         : "not loaded, since it was tuned for another card";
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
    length = launcher_append(buffer, size, length,
                             "%s: ", words.kernel(function->catalog, function->first + i));
    if (decision.loaded && decision.choices.residency[i].spare) {
      length = launcher_append(buffer, size, length, "%s\n", launcher_spare_verdict(function, i));
      continue;
    }
    LauncherChoice own_choice = {0};
    const LauncherStatus own =
        decision.loaded ? launcher_select_variant(&decision.choices, &call->job, i, &own_choice)
                        : launcher_check_fit(call, i);
    if (own != LAUNCHER_OK || status != LAUNCHER_OK) {
      length = launcher_append(buffer, size, length, "%s\n",
                               own != LAUNCHER_OK ? launcher_reason(&decision, own)
                                                  : "would serve these arguments");
      continue;
    }
    length = launcher_append(buffer, size, length, "%s, estimated at %.0f cycles",
                             launcher_verdict(&decision, i), own_choice.cycles);
    const LauncherPartition *partition = &own_choice.partition;
    if (partition->worker_blocks > 1)
      length = launcher_append(buffer, size, length, ", cluster %dx%d",
                               partition->variant.cluster_m, partition->variant.cluster_n);
    if (partition->variant.slices > 1)
      length = launcher_append(buffer, size, length, ", %d slices", partition->variant.slices);
    if (partition->split_count > 0)
      length = launcher_append(buffer, size, length, ", %d splits", partition->variant.splits);
    const char *missing =
        i == decision.choice.kernel ? launcher_missing_arch(&decision.choices) : NULL;
    if (missing)
      length = launcher_append(buffer, size, length,
                               "; it was planned for another card, and this one needs `arch: %s`",
                               missing);
    length = launcher_append(buffer, size, length, "\n");
  }
  return length;
}

#endif
