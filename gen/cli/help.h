// The commands, and what --help says of them. tools/manpage.sh turns that into the man page.
#ifndef CLI_HELP_H
#define CLI_HELP_H

#include "cli/command.h"

typedef enum {
  OPTION_OUTPUT,
  OPTION_SIZE,
  OPTION_TEMPLATES,
  OPTION_SVG,
  OPTION_SHAPE,
  OPTION_THREADS,
  OPTION_VECTOR,
  OPTION_WARP,
  OPTION_SOURCE,
  OPTION_SOURCE_WARP,
  OPTION_BUDGET,
  OPTION_SHARD,
  OPTION_ROUTING,
  OPTION_MASKED,
  OPTION_JSON,
  OPTION_LIST,
  OPTION_SKIPPED,
  OPTION_CPU,
  OPTION_ALL,
  OPTION_QUICK,
  OPTION_PYTHON,
  OPTION_HELP,
  OPTION_VERSION,
  OPTION_COUNT
} OptionId;

typedef struct {
  const char *name, *arguments, *summary;
  bool takes[OPTION_COUNT];
  const char *help; // a line for each option that it takes, except --templates
  ExitStatus (*run)(Runner *runner, const Options *options);
} Command;

enum { kCommandCount = 9 };
extern const Command kCommands[kCommandCount];

// For one command, or for the program if that is null.
void help_write(const Command *command, FILE *stream);

#endif
