#include "cli/help.h"

#include <string.h>

// clang-format off
const Command kCommands[kCommandCount] = {
    {"generate", "CONFIG", "write the catalog's sources", "toy",
     "  -o, --output DIR    where to; the default is out/NAME\n"
     "  --python            also make the folder a package of PyTorch operations\n",
     command_generate},
    {"check", "CONFIG", "plan and prove the kernels, and list them; writes nothing", "tjk",
     "  --json              print the manifest instead\n"
     "  --skipped           say why each illegal sweep point is skipped\n",
     command_check},
    {"explain", "CONFIG", "show each kernel's choices, resources, bank conflicts and coalescing", "tg",
     "  --svg DIR           also draw its thread maps, stages and accumulators\n",
     command_explain},
    {"map", "NAME --shape CxS --threads T", "show one thread map", "jgSTEWFXm",
     "  --shape CxS         the tile: C contiguous by S strided\n"
     "  --threads T         how many share it\n"
     "  --vector E          elements in an access\n"
     "  --warp CxS          how the lanes of a warp lie\n"
     "  --source NAME       the map that a transposed one follows\n"
     "  --source-warp CxS   how that map's lanes lie\n"
     "  --masked            accept a last iteration that runs past the tile\n"
     "  --json              print JSON\n"
     "  --svg FILE          also draw it\n",
     command_map},
    {"verify", "CONFIG", "run every kernel against a reference, on a GPU or a CPU model", "tcs",
     "  --cpu               on the model, compiled with $CXX\n"
     "  --size SIZE         on packed matrices of this size instead of the edge cases\n",
     command_verify},
    {"bench", "CONFIG", "check, then time beside cuBLASLt", "tsaj",
     "  --size SIZE         instead of the config's sizes\n"
     "  --all               time every kernel, not only the one that a call would pick\n"
     "  --json              print JSON\n",
     command_bench},
    {"tune", "CONFIG -o FILE", "find the fastest kernel for each size, on this GPU", "tosbp",
     "  -o, --output FILE   the config to write; an earlier run's is resumed\n"
     "  --size SIZE         instead of the config's sizes\n"
     "  --budget SECONDS    stop by then\n"
     "  --shard I/N         take every Nth size, from the Ith\n",
     command_tune},
    {"merge", "CONFIG... -o FILE", "join the tuned sizes of several configs", "o",
     "  -o, --output FILE   the config to write\n",
     command_merge},
    {"schema", "", "print a JSON Schema of the config, for editors", "", "", command_schema}};
// clang-format on

static void write_command(const Command *command, FILE *stream) {
  fprintf(stream, "usage: tilegen %s%s%s%s\n%s\n\n%s", command->name,
          *command->arguments ? " " : "", command->arguments,
          *command->options ? " [OPTION]..." : "", command->summary, command->help);
  if (strchr(command->options, 't'))
    fputs("  --templates DIR     use the templates in DIR in place of the built-in ones\n", stream);
  if (strchr(command->options, 's'))
    fputs("\nA SIZE is MxNxK or MxNxKxBATCH, where M may be a range such as 1-16. --size can be "
          "repeated.\n",
          stream);
}

void help_write(const Command *command, FILE *stream) {
  if (command) {
    write_command(command, stream);
    return;
  }
  fputs("usage: tilegen COMMAND [ARGUMENT]... [OPTION]...\n\n", stream);
  for (int i = 0; i < kCommandCount; ++i)
    fprintf(stream, "  %-10s %s\n", kCommands[i].name, kCommands[i].summary);
  fputs("\n`tilegen COMMAND --help` lists a command's options, and `tilegen --version` prints the "
        "version.\n"
        "Exit status: 0 success; 1 bad config or failed check; 2 bad usage;\n"
        "3 a GPU, library or compiler is missing.\n",
        stream);
}
