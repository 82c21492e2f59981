#include "verify/host_compiler.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/files.h"
#include "base/interrupts.h"
#include "base/parallel.h"
#include "base/text.h"
#include "emit/emit.h"

// The shell splits $CXX into words, as make does. Paths reach it only as arguments.
#define CXX "exec ${CXX:-c++} -std=c++17 -fPIC -w "
static const char kCompileModel[] =
    CXX "-O2 -fno-semantic-interposition -c \"$1/$2\" -o \"$1/$2.o\"";
// A GPU faults on a misaligned access, so the kernels are compiled to trap on one.
static const char kCompileKernel[] =
    CXX "-O1 -fwrapv -fno-strict-aliasing -fsanitize=alignment -fsanitize-undefined-trap-on-error "
        "-include \"$1/device.h\" -x c++ -c \"$1/$2\" -o \"$1/$2.o\"";
static const char kLink[] = CXX "-shared -Wl,-Bsymbolic \"$1\"/*.o -o \"$1/$2\"";

enum { kShellCannotRun = 126, kShellNotFound = 127, kMaxLogBytes = 4000 };

typedef struct {
  const char *script, *file, *log;
  int status;
} Command;

typedef struct {
  Runner *runner;
  const char *folder;
  Interrupts interrupts; // held while the folder exists
  Command *commands;
  int count;
} Build;

// The command does not hold interrupts, so Ctrl-C ends it at once.
static void execute(void *context, int index) {
  const Build *build = context;
  Command *command = &build->commands[index];
  const char *const arguments[] = {"sh",          "-c", command->script, "sh", build->folder,
                                   command->file, NULL};
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, command->log, O_WRONLY | O_CREAT, 0600);
  posix_spawn_file_actions_adddup2(&actions, STDOUT_FILENO, STDERR_FILENO);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
  posix_spawnattr_setsigmask(&attributes, &build->interrupts.earlier_mask);
  pid_t child = 0;
  int status = -1;
  if (posix_spawn(&child, "/bin/sh", &actions, &attributes, (char *const *)arguments, environ) == 0)
    waitpid(child, &status, 0);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  command->status = WIFEXITED(status) ? WEXITSTATUS(status) : -1;
}

static bool succeeded(const Build *build, const Command *command) {
  if (interrupts_pending(&build->interrupts))
    return runner_fail(build->runner, "interrupted");
  if (command->status == 0)
    return true;
  const char *log = file_read(build->runner->arena, command->log, kMaxLogBytes, NULL);
  if (command->status == kShellCannotRun || command->status == kShellNotFound)
    return runner_lacks(build->runner, "--cpu needs a C++17 compiler; install g++, or set CXX\n%s",
                        log ? log : "");
  return runner_fail(build->runner, "the C++ compiler failed on %s:\n%s", command->file,
                     log ? log : "");
}

static void add_command(Build *build, const char *script, const char *file) {
  Arena *arena = build->runner->arena;
  *ARENA_PUSH(arena, build->commands, build->count) = (Command){
      .script = script, .file = file, .log = arena_format(arena, "%s/%s.log", build->folder, file)};
}

// Writes a file into the build's folder. `script` compiles it, or is null for a header.
static bool add_source(Build *build, const char *file, const char *text, const char *script) {
  const char *path = arena_format(build->runner->arena, "%s/%s", build->folder, file);
  if (script)
    add_command(build, script, file);
  return file_write(path, text) ||
         runner_fail(build->runner, "cannot write %s: %s", path, strerror(errno));
}

static bool write_sources(Build *build) {
  Runner *runner = build->runner;
  for (const TemplateFile *file = runner->templates->files; file->path; ++file) {
    if (!text_starts_with(file->path, "simulator/"))
      continue;
    const char *text = template_find(runner->arena, runner->templates, file->path);
    if (!text)
      return runner_fail(runner, "there is no readable template `%s`", file->path);
    if (!add_source(build, file->path + strlen("simulator/"), text,
                    strstr(file->path, ".cpp") ? kCompileModel : NULL))
      return false;
  }
  for (int i = 0; i < runner->catalog->kernel_count; ++i) {
    const Kernel *kernel = &runner->catalog->kernels[i];
    const char *source =
        emit_kernel(runner->arena, runner->templates, runner->catalog, kernel, &runner->error);
    if (!source || !add_source(build, arena_format(runner->arena, "%s.cu", kernel->name), source,
                               kCompileKernel))
      return false;
  }
  return true;
}

static void *build_and_load(Build *build) {
  Runner *runner = build->runner;
  if (!write_sources(build))
    return NULL;
  parallel_for_until(&build->interrupts, build->count, execute, build, runner->progress);
  for (int i = 0; i < build->count; ++i)
    if (!succeeded(build, &build->commands[i]))
      return NULL;
  add_command(build, kLink, "model.so");
  execute(build, build->count - 1);
  if (!succeeded(build, &build->commands[build->count - 1]))
    return NULL;
  void *library = dlopen(arena_format(runner->arena, "%s/model.so", build->folder), RTLD_NOW);
  if (!library)
    runner_fail(
        runner,
        "cannot load the compiled kernels (CXX must be a C++ compiler, and TMPDIR must allow "
        "execution): %s",
        dlerror());
  return library;
}

void *host_compile(Runner *runner) {
  const char *root = getenv("TMPDIR");
  char *folder = arena_format(runner->arena, "%s/tilegen-XXXXXX", root && *root ? root : "/tmp");
  Build build = {.runner = runner, .folder = folder, .interrupts = interrupts_hold()};
  void *library = NULL;
  if (mkdtemp(folder)) {
    library = build_and_load(&build);
    directory_remove(folder);
  } else {
    runner_fail(runner, "cannot create %s: %s", folder, strerror(errno));
  }
  interrupts_release(&build.interrupts);
  return library;
}
