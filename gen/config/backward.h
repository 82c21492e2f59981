// The operations that `backward` adds to a config. Each is written out as a user would write it,
// and then read as any other is.
#ifndef CONFIG_BACKWARD_H
#define CONFIG_BACKWARD_H

#include "config/gradients.h"
#include "config/values.h"

// The keys under `backward`. Each is also what that operation's name ends in.
extern const Vocabulary kStepKeys;

// Why an operation cannot have gradients, or null.
const char *backward_fault(Arena *arena, const Operation *operation);

// One step's keys as YAML, with its sizes. Null if the operation does without that step. The
// operation must have its `gradients`.
const char *backward_format_step(Arena *arena, const Operation *operation, Step step);
// What a step is for, as a sentence for the catalog's header.
const char *backward_describe_step(Arena *arena, const Operation *operation, Step step);

// The derived operations follow theirs in a config. Null if it has none for this step.
const Operation *backward_step(const Operation *operation, Step step);

#endif
