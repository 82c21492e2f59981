// What an operation does with its sums: an expression for D, its inputs, and further outputs.
#ifndef CONFIG_EPILOGUE_H
#define CONFIG_EPILOGUE_H

#include "config/expression.h"
#include "hw/types.h"
#include "launcher/descriptor.h"

enum { kMaxInputs = 8, kMaxOutputs = 4 };
_Static_assert(kMaxInputs + kMaxOutputs == LAUNCHER_MAX_EXTRAS, "a problem has room for all");

typedef enum { PER_SCALAR, PER_ROW, PER_COLUMN, PER_ELEMENT } Per;

// A named input, or an output beside D.
typedef struct {
  const char *name;
  Per per;
  TypeId type;
  bool by_value;     // a scalar that is passed in the arguments themselves
  bool used;         // an input that no expression reads keeps its fields, and no more
  const Term *value; // null for an input
} Extra;

typedef struct {
  const Term *value;                 // D's
  Extra extras[LAUNCHER_MAX_EXTRAS]; // the inputs come first
  int extra_count;
  TypeId scalar; // of alpha and beta
  LauncherUse c_use;
} Epilogue;

// Of the terms of all its expressions. For TERM_INPUT, only those with this index count.
int epilogue_count(const Epilogue *epilogue, TermKind kind, int input);
// The expression in the config's own language.
const char *epilogue_format(Arena *arena, const Epilogue *epilogue, const Term *term);
// Its keys of an operation as lines of YAML, each after `indent`.
const char *epilogue_format_keys(Arena *arena, const Epilogue *epilogue, const char *indent);
const char *per_name(Per per);

static inline bool extra_in_memory(const Extra *extra) { return extra->used && !extra->by_value; }

#endif
