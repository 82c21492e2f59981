// Arguments and exit status.
#include <getopt.h>
#include <string.h>
#include <unistd.h>

#include "base/text.h"
#include "cli/help.h"
#include "tilegen.h"

static const struct option kOptions[] = {{"output", required_argument, NULL, 'o'},
                                         {"size", required_argument, NULL, 's'},
                                         {"templates", required_argument, NULL, 't'},
                                         {"svg", required_argument, NULL, 'g'},
                                         {"shape", required_argument, NULL, 'S'},
                                         {"threads", required_argument, NULL, 'T'},
                                         {"vector", required_argument, NULL, 'E'},
                                         {"warp", required_argument, NULL, 'W'},
                                         {"source", required_argument, NULL, 'F'},
                                         {"source-warp", required_argument, NULL, 'X'},
                                         {"budget", required_argument, NULL, 'b'},
                                         {"shard", required_argument, NULL, 'p'},
                                         {"masked", no_argument, NULL, 'm'},
                                         {"json", no_argument, NULL, 'j'},
                                         {"skipped", no_argument, NULL, 'k'},
                                         {"cpu", no_argument, NULL, 'c'},
                                         {"all", no_argument, NULL, 'a'},
                                         {"python", no_argument, NULL, 'y'},
                                         {"help", no_argument, NULL, 'h'},
                                         {"version", no_argument, NULL, 'v'},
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
  if (!command_load(arena, options->subject, &catalog))
    return EXIT_FAILED;
  const TemplateSet templates = {kBuiltinTemplates, options->template_directory};
  Runner runner = {.arena = arena,
                   .templates = &templates,
                   .catalog = &catalog,
                   .progress = command_show_progress};
  return command->run(&runner, options);
}

static ExitStatus run_arguments(Arena *arena, int argc, char **argv) {
  Options options = {0};
  bool given[128] = {0};
  const char *values[128] = {0};
  for (int letter; (letter = getopt_long(argc, argv, "o:h", kOptions, NULL)) != -1;) {
    if (letter == '?') // getopt has said why
      return command_usage_error("bad option");
    if (letter == 's' && !add_size(arena, &options, optarg))
      return EXIT_USAGE;
    values[letter] = optarg;
    given[letter] = true;
  }
  options.output = values['o'], options.template_directory = values['t'];
  options.svg_path = values['g'], options.budget = values['b'], options.shard = values['p'];
  options.map = (MapOptions){values['S'], values['T'], values['E'], values['W'],
                             values['F'], values['X'], given['m']};
  options.json = given['j'], options.skipped = given['k'], options.cpu = given['c'],
  options.all = given['a'], options.python = given['y'];

  if (given['v']) {
    puts("tilegen " TILEGEN_VERSION);
    return EXIT_OK;
  }
  if (optind == argc) {
    help_write(NULL, given['h'] ? stdout : stderr);
    return given['h'] ? EXIT_OK : EXIT_USAGE;
  }
  const Command *command = find_command(arena, argv[optind]);
  if (!command)
    return EXIT_USAGE;
  if (given['h']) {
    help_write(command, stdout);
    return EXIT_OK;
  }
  if (command->run == command_schema && argc - optind != 1)
    return command_usage_error("`schema` takes no arguments");
  if (command->run == command_merge && argc - optind < 2)
    return command_usage_error("`merge` takes the configs to join");
  if (command->run != command_merge && command->run != command_schema && argc - optind != 2)
    return command_usage_error("`%s` takes one %s, not %d", command->name,
                               command->run == command_map ? "name" : "config file",
                               argc - optind - 1);
  for (const struct option *option = kOptions; option->name; ++option)
    if (given[option->val] && !strchr(command->options, option->val))
      return command_usage_error("`%s` does not take --%s", command->name, option->name);
  options.subject = argv[optind + 1];
  options.others = argv + optind + 2, options.other_count = argc - optind - 2;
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
