#include "cuda/runner.h"

bool runner_fail(Runner *runner, const char *format, ...) {
  va_list values;
  va_start(values, format);
  runner->error = arena_vformat(runner->arena, format, values);
  va_end(values);
  runner->missing = false;
  return false;
}

bool runner_lacks(Runner *runner, const char *format, ...) {
  va_list values;
  va_start(values, format);
  runner->error = arena_vformat(runner->arena, format, values);
  va_end(values);
  runner->missing = true;
  return false;
}
