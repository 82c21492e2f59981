#include "cli/help.h"

// clang-format off
const Command kCommands[kCommandCount] = {
    {.name = "generate",
     .arguments = "CONFIG",
     .summary = "write the catalog's sources",
     .takes = {[OPTION_TEMPLATES] = true, [OPTION_OUTPUT] = true, [OPTION_PYTHON] = true},
     .help = "  -o, --output DIR    where to; the default is out/NAME\n"
             "  --python            also make the folder a package of PyTorch operations\n",
     .run = command_generate},
    {.name = "check",
     .arguments = "CONFIG",
     .summary = "plan and prove the kernels; writes nothing",
     .takes = {[OPTION_TEMPLATES] = true, [OPTION_JSON] = true, [OPTION_LIST] = true,
               [OPTION_SKIPPED] = true},
     .help = "  --list              list each kernel on a terminal too, in place of a summary\n"
             "  --json              print the manifest instead\n"
             "  --skipped           say why each illegal kernel is skipped\n",
     .run = command_check},
    {.name = "explain",
     .arguments = "CONFIG",
     .summary = "show each kernel's choices, resources, bank conflicts and coalescing",
     .takes = {[OPTION_TEMPLATES] = true, [OPTION_SVG] = true},
     .help = "  --svg DIR           also draw its thread maps, stages and accumulators\n",
     .run = command_explain},
    {.name = "map",
     .arguments = "NAME --shape CxS --threads T",
     .summary = "show one thread map",
     .takes = {[OPTION_JSON] = true, [OPTION_SVG] = true, [OPTION_SHAPE] = true,
               [OPTION_THREADS] = true, [OPTION_VECTOR] = true, [OPTION_WARP] = true,
               [OPTION_SOURCE] = true, [OPTION_SOURCE_WARP] = true, [OPTION_MASKED] = true},
     .help = "  --shape CxS         the tile: C contiguous by S strided\n"
             "  --threads T         how many share it\n"
             "  --vector E          elements in an access\n"
             "  --warp CxS          how the lanes of a warp lie\n"
             "  --source NAME       the map that a transposed one follows\n"
             "  --source-warp CxS   how that map's lanes lie\n"
             "  --masked            accept a last iteration that runs past the tile\n"
             "  --json              print JSON\n"
             "  --svg FILE          also draw it\n",
     .run = command_map},
    {.name = "verify",
     .arguments = "CONFIG",
     .summary = "run every kernel against a reference, on a GPU or a CPU model",
     .takes = {[OPTION_TEMPLATES] = true, [OPTION_CPU] = true, [OPTION_SIZE] = true,
               [OPTION_ROUTING] = true},
     .help = "  --cpu               on the model, compiled with $CXX\n"
             "  --routing SEED      of the groups' sizes, and the rows to gather and scatter\n"
             "  --size SIZE         on dense matrices of this size instead of the edge cases\n",
     .run = command_verify},
    {.name = "bench",
     .arguments = "CONFIG",
     .summary = "check, then time beside cuBLASLt",
     .takes = {[OPTION_TEMPLATES] = true, [OPTION_SIZE] = true, [OPTION_ALL] = true,
               [OPTION_QUICK] = true, [OPTION_JSON] = true, [OPTION_ROUTING] = true},
     .help = "  --size SIZE         instead of the config's sizes\n"
             "  --routing SEED      of the groups' sizes, and the rows to gather and scatter\n"
             "  --all               time every kernel, not only the one that a call would pick\n"
             "  --quick             time briefly, and only between other kernels\n"
             "  --json              print JSON\n",
     .run = command_bench},
    {.name = "tune",
     .arguments = "CONFIG -o FILE",
     .summary = "find the fastest kernel for each size, on this GPU",
     .takes = {[OPTION_TEMPLATES] = true, [OPTION_OUTPUT] = true, [OPTION_SIZE] = true,
               [OPTION_BUDGET] = true, [OPTION_SHARD] = true, [OPTION_ROUTING] = true},
     .help = "  -o, --output FILE   the config to write; an earlier run's is resumed\n"
             "  --size SIZE         instead of the config's sizes\n"
             "  --routing SEED      of the groups' sizes, and the rows to gather and scatter\n"
             "  --budget SECONDS    stop by then\n"
             "  --shard I/N         take every Nth size, from the Ith\n",
     .run = command_tune},
    {.name = "merge",
     .arguments = "CONFIG... -o FILE",
     .summary = "join the tuned sizes of several configs",
     .takes = {[OPTION_OUTPUT] = true},
     .help = "  -o, --output FILE   the config to write\n",
     .run = command_merge},
    {.name = "schema",
     .arguments = "",
     .summary = "print a JSON Schema of the config, for editors",
     .help = "",
     .run = command_schema}};
// clang-format on

static void write_command(const Command *command, FILE *stream) {
  fprintf(stream, "usage: tilegen %s%s%s%s\n%s\n\n%s", command->name,
          *command->arguments ? " " : "", command->arguments, *command->help ? " [OPTION]..." : "",
          command->summary, command->help);
  if (command->takes[OPTION_TEMPLATES])
    fputs("  --templates DIR     use the templates in DIR in place of the built-in ones\n", stream);
  if (command->takes[OPTION_SIZE])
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
