#include "cuda/runner.h"

#include <pthread.h>
#include <sched.h>
#include <time.h>

#include "base/numbers.h"

bool run_fail(Run *run, const char *format, ...) {
  va_list values;
  va_start(values, format);
  run->error = arena_vformat(run->arena, format, values);
  va_end(values);
  run->missing = false;
  return false;
}

bool run_lacks(Run *run, const char *format, ...) {
  va_list values;
  va_start(values, format);
  run->error = arena_vformat(run->arena, format, values);
  va_end(values);
  run->missing = true;
  return false;
}

double run_clock_seconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

int run_core_count(void) {
  cpu_set_t cores;
  CPU_ZERO(&cores);
  sched_getaffinity(0, sizeof cores, &cores);
  return max_int(1, CPU_COUNT(&cores));
}

typedef struct {
  const Run *run;
  void (*job)(void *context, int index);
  void *context;
  pthread_mutex_t lock;
  int count, started, done;
} Pool;

static void *work(void *argument) {
  Pool *pool = argument;
  pthread_mutex_lock(&pool->lock);
  while (pool->started < pool->count) {
    const int index = pool->started++;
    pthread_mutex_unlock(&pool->lock);
    pool->job(pool->context, index);
    pthread_mutex_lock(&pool->lock);
    ++pool->done;
    if (pool->run->progress)
      pool->run->progress(pool->done, pool->count);
  }
  pthread_mutex_unlock(&pool->lock);
  return NULL;
}

void run_in_parallel(const Run *run, int count, void (*job)(void *context, int index),
                     void *context) {
  enum { kMaxHelpers = 63 };
  Pool pool = {run, job, context, PTHREAD_MUTEX_INITIALIZER, count, 0, 0};
  const int wanted = min_int(kMaxHelpers, min_int(count, run_core_count()) - 1);
  pthread_t helpers[kMaxHelpers];
  int started = 0;
  while (started < wanted && pthread_create(&helpers[started], NULL, work, &pool) == 0)
    ++started;
  work(&pool);
  while (started > 0)
    pthread_join(helpers[--started], NULL);
}
