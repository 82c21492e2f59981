// Reads the command line, runs the command, and returns its exit status.
#include <getopt.h>
#include <string.h>
#include <unistd.h>

#include "base/text.h"
#include "cli/help.h"
#include "cuda/cache.h"
#include "tilegen.h"

// getopt_long returns an option's id, or the letter of its short form.
static const struct option kOptions[] = {
    {.name = "output", .has_arg = required_argument, .val = OPTION_OUTPUT},
    {.name = "size", .has_arg = required_argument, .val = OPTION_SIZE},
    {.name = "templates", .has_arg = required_argument, .val = OPTION_TEMPLATES},
    {.name = "svg", .has_arg = required_argument, .val = OPTION_SVG},
    {.name = "shape", .has_arg = required_argument, .val = OPTION_SHAPE},
    {.name = "threads", .has_arg = required_argument, .val = OPTION_THREADS},
    {.name = "vector", .has_arg = required_argument, .val = OPTION_VECTOR},
    {.name = "warp", .has_arg = required_argument, .val = OPTION_WARP},
    {.name = "source", .has_arg = required_argument, .val = OPTION_SOURCE},
    {.name = "source-warp", .has_arg = required_argument, .val = OPTION_SOURCE_WARP},
    {.name = "budget", .has_arg = required_argument, .val = OPTION_BUDGET},
    {.name = "shard", .has_arg = required_argument, .val = OPTION_SHARD},
    {.name = "routing", .has_arg = required_argument, .val = OPTION_ROUTING},
    {.name = "masked", .val = OPTION_MASKED},
    {.name = "json", .val = OPTION_JSON},
    {.name = "list", .val = OPTION_LIST},
    {.name = "skipped", .val = OPTION_SKIPPED},
    {.name = "cpu", .val = OPTION_CPU},
    {.name = "all", .val = OPTION_ALL},
    {.name = "quick", .val = OPTION_QUICK},
    {.name = "python", .val = OPTION_PYTHON},
    {.name = "help", .val = OPTION_HELP},
    {.name = "version", .val = OPTION_VERSION},
    {0}};

static bool add_size(Arena *arena, Options *options, const char *text) {
  Diagnostics diagnostics = {.arena = arena};
  Size size;
  if (!size_read(&diagnostics, &(Node){.kind = NODE_SCALAR, .text = text}, &size)) {
    command_usage_error("--size: %s", diagnostics.items[0].message);
    return false;
  }
  size.text = text;
  *ARENA_PUSH(arena, options->sizes, options->size_count) = size;
  return true;
}

static bool read_routing_seed(Arena *arena, Options *options, const char *text) {
  Diagnostics diagnostics = {.arena = arena};
  if (read_integer(&diagnostics, &(Node){.kind = NODE_SCALAR, .text = text}, "a seed", INT32_MAX,
                   &options->routing_seed))
    return true;
  command_usage_error("--routing: %s", diagnostics.items[0].message);
  return false;
}

static const Command *find_command(Arena *arena, const char *name) {
  const char *names[COUNT_OF(kCommands)];
  for (int i = 0; i < COUNT_OF(kCommands); ++i) {
    if (strcmp(name, kCommands[i].name) == 0)
      return &kCommands[i];
    names[i] = kCommands[i].name;
  }
  const int nearest = text_nearest(name, names, COUNT_OF(names));
  if (nearest >= 0)
    command_usage_error("unknown command `%s`; did you mean `%s`?", text_printable(arena, name),
                        names[nearest]);
  else
    command_usage_error("unknown command `%s`; expected %s", text_printable(arena, name),
                        text_alternatives(arena, names, COUNT_OF(names)));
  return NULL;
}

static ExitStatus run_command(Arena *arena, const Command *command, const Options *options) {
  if (options->output && !*options->output)
    return command_usage_error("-o needs a %s",
                               command->run == command_generate ? "folder" : "file");
  if (options->template_directory &&
      access(arena_format(arena, "%s/.", options->template_directory), F_OK) != 0)
    return command_usage_error("--templates: %s is no folder", options->template_directory);

  if (options->svg_path && !*options->svg_path)
    return command_usage_error("--svg needs a path");
  if (command->run == command_map || command->run == command_schema)
    return command->run(&(Runner){.arena = arena}, options);

  Catalog catalog;
  if (!command_load(arena, options->subject, options->machine,
                    /*takes_card=*/command->run == command_tune, &catalog))
    return EXIT_FAILED;
  const TemplateSet templates = {.files = kBuiltinTemplates,
                                 .directory = options->template_directory};
  Runner runner = {.arena = arena,
                   .templates = &templates,
                   .catalog = &catalog,
                   .cache_directory = cache_named_directory(arena),
                   .routing_seed = (uint64_t)options->routing_seed,
                   .progress = command_show_progress};
  return command->run(&runner, options);
}

// Fills in every option, and marks those that were given. Prints a message if it fails.
static bool read_options(Arena *arena, int argc, char **argv, Options *options,
                         bool given[OPTION_COUNT]) {
  const char *values[OPTION_COUNT] = {0};
  for (int found; (found = getopt_long(argc, argv, "o:h", kOptions, NULL)) != -1;) {
    if (found == '?') { // getopt has said why
      command_usage_error("bad option");
      return false;
    }
    const int id = found == 'o' ? OPTION_OUTPUT : found == 'h' ? OPTION_HELP : found;
    if (id == OPTION_SIZE && !add_size(arena, options, optarg))
      return false;
    if (id == OPTION_ROUTING && !read_routing_seed(arena, options, optarg))
      return false;
    values[id] = optarg;
    given[id] = true;
  }
  options->output = values[OPTION_OUTPUT];
  options->template_directory = values[OPTION_TEMPLATES];
  options->svg_path = values[OPTION_SVG];
  options->budget = values[OPTION_BUDGET];
  options->shard = values[OPTION_SHARD];
  options->map = (MapOptions){.shape = values[OPTION_SHAPE],
                              .threads = values[OPTION_THREADS],
                              .vector = values[OPTION_VECTOR],
                              .warp = values[OPTION_WARP],
                              .source = values[OPTION_SOURCE],
                              .source_warp = values[OPTION_SOURCE_WARP],
                              .masked = given[OPTION_MASKED]};
  options->json = given[OPTION_JSON];
  options->list = given[OPTION_LIST];
  options->skipped = given[OPTION_SKIPPED];
  options->cpu = given[OPTION_CPU];
  options->all = given[OPTION_ALL];
  options->quick = given[OPTION_QUICK];
  options->python = given[OPTION_PYTHON];
  return true;
}

static ExitStatus run_arguments(Arena *arena, int argc, char **argv) {
  Options options = {.machine = ARENA_ARRAY(arena, Machine, 1)};
  bool given[OPTION_COUNT] = {0};
  if (!read_options(arena, argc, argv, &options, given))
    return EXIT_USAGE;
  if (given[OPTION_VERSION]) {
    puts("tilegen " TILEGEN_VERSION);
    return EXIT_OK;
  }
  if (optind == argc) {
    help_write(NULL, given[OPTION_HELP] ? stdout : stderr);
    return given[OPTION_HELP] ? EXIT_OK : EXIT_USAGE;
  }
  const Command *command = find_command(arena, argv[optind]);
  if (!command)
    return EXIT_USAGE;
  if (given[OPTION_HELP]) {
    help_write(command, stdout);
    return EXIT_OK;
  }
  char *const *arguments = argv + optind + 1;
  const int argument_count = argc - optind - 1;
  if (command->run == command_schema && argument_count != 0)
    return command_usage_error("`schema` takes no arguments");
  if (command->run == command_merge && argument_count < 1)
    return command_usage_error("`merge` takes the configs to join");
  if (command->run != command_merge && command->run != command_schema && argument_count != 1)
    return command_usage_error("`%s` takes one %s, not %d", command->name,
                               command->run == command_map ? "name" : "config file",
                               argument_count);
  for (const struct option *option = kOptions; option->name; ++option)
    if (given[option->val] && !command->takes[option->val])
      return command_usage_error("`%s` does not take --%s", command->name, option->name);
  options.subject = arguments[0];
  options.others = arguments + 1;
  options.other_count = argument_count - 1;
  return run_command(arena, command, &options);
}

int main(int argc, char **argv) {
  Arena arena = {0};
  ExitStatus status = run_arguments(&arena, argc, argv);
  arena_free(&arena);
  if (fflush(stdout) != 0 || ferror(stdout)) {
    perror("tilegen: cannot write the output");
    status = EXIT_FAILED;
  }
  return status;
}
