// The commands, and what --help says of them. tools/manpage.sh turns that into the man page.
#ifndef CLI_HELP_H
#define CLI_HELP_H

#include "cli/command.h"

typedef struct {
  const char *name, *arguments, *summary;
  const char *options; // the letters of those that it takes
  const char *help;    // a line for each of them
  ExitStatus (*run)(Runner *runner, const Options *options);
} Command;

enum { kCommandCount = 9 };
extern const Command kCommands[kCommandCount];

// For one command, or for the program if that is null.
void help_write(const Command *command, FILE *stream);

#endif
