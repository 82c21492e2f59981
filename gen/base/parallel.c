#include "base/parallel.h"

#include <pthread.h>
#include <sched.h>

#include "base/numbers.h"

int parallel_core_count(void) {
  cpu_set_t cores;
  CPU_ZERO(&cores);
  sched_getaffinity(0, sizeof cores, &cores);
  return max_int(1, CPU_COUNT(&cores));
}

typedef struct {
  void (*job)(void *context, int index);
  void *context;
  void (*progress)(int done, int total);
  const Interrupts *interrupts; // may be null
  pthread_mutex_t lock;
  int count, started, done;
} Pool;

static bool is_interrupted(const Pool *pool) {
  return pool->interrupts && interrupts_pending(pool->interrupts);
}

static void *work(void *argument) {
  Pool *pool = argument;
  pthread_mutex_lock(&pool->lock);
  while (pool->started < pool->count && !is_interrupted(pool)) {
    const int index = pool->started++;
    pthread_mutex_unlock(&pool->lock);
    pool->job(pool->context, index);
    pthread_mutex_lock(&pool->lock);
    ++pool->done;
    if (pool->progress && !is_interrupted(pool))
      pool->progress(pool->done, pool->count);
  }
  pthread_mutex_unlock(&pool->lock);
  return NULL;
}

void parallel_for_until(const Interrupts *interrupts, int count,
                        void (*job)(void *context, int index), void *context,
                        void (*progress)(int done, int total)) {
  enum { kMaxThreads = 63 }; // besides the calling one, which works too
  Pool pool = {.job = job,
               .context = context,
               .progress = progress,
               .interrupts = interrupts,
               .lock = PTHREAD_MUTEX_INITIALIZER,
               .count = count};
  const int wanted = min_int(kMaxThreads, min_int(count, parallel_core_count()) - 1);
  pthread_t threads[kMaxThreads];
  int started = 0;
  while (started < wanted && pthread_create(&threads[started], NULL, work, &pool) == 0)
    ++started;
  work(&pool);
  while (started > 0)
    pthread_join(threads[--started], NULL);
}

void parallel_for(int count, void (*job)(void *context, int index), void *context,
                  void (*progress)(int done, int total)) {
  parallel_for_until(NULL, count, job, context, progress);
}
