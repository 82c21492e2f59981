#include "cli/machine.h"

#include <math.h>

#include "cuda/driver.h"
#include "tune/supervisor.h"

// In shared memory, where the child leaves its answer.
typedef struct {
  Machine machine;
  JobResult result;
} Search;

static JobState list_cards(void *context, int first_job, JobResult *result) {
  (void)first_job;
  (void)result;
  Machine *machine = context;
  Arena arena = {0};
  Driver driver;
  DriverError error;
  int device = 0;
  if (driver_open(&(Runner){.arena = &arena}, &driver))
    while (machine->count < kMaxCards &&
           DRIVER_CALL(&driver, &error, cuDeviceGet, &device, machine->count) &&
           driver_read_limits(&driver, device, &machine->cards[machine->count], &error))
      ++machine->count;
  arena_free(&arena);
  return JOB_DONE;
}

// A child process does the asking. `tune` forks later, and no child can use a driver that its
// parent has initialised.
void machine_search(Machine *machine) {
  Search *search = machine->searched ? NULL : supervisor_share(sizeof *search);
  if (!search)
    return;
  const Supervision supervision = {
      .context = &search->machine, .start = list_cards, .deadline_seconds = INFINITY};
  supervisor_run(&supervision, /*count=*/0, &search->result);
  *machine = search->machine;
  machine->searched = true;
  supervisor_unshare(search, sizeof *search);
}

ArchSet machine_archs(const Machine *machine) {
  ArchSet archs = 0;
  for (int i = 0; i < machine->count; ++i)
    archs |= arch_serving(machine->cards[i].compute_capability);
  return archs;
}
