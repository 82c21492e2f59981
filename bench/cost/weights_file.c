#include "weights_file.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "base/files.h"
#include "base/replace.h"
#include "base/text.h"

// The next number that follows an equals sign, or null.
static char *next_value(char *text) {
  static const char kEquals[] = "= ";
  while ((text = strstr(text, kEquals))) {
    text += strlen(kEquals);
    if (isdigit((unsigned char)*text))
      break;
  }
  return text;
}

bool weights_file_update(Runner *runner, const char *path, const CostWeights *old,
                         CostWeights *weights) {
  enum { kMostBytes = 1 << 20 };
  Arena *arena = runner->arena;
  size_t length = 0;
  char *rest = file_read(arena, path, kMostBytes, &length);
  if (!rest)
    return runner_fail(runner, "cannot read %s: %s", path, strerror(errno));

  Text text;
  text_open(&text);
  char *initializer = strstr(rest, "launcher_costs = {");
  int count = 0;
  for (char *value = initializer ? next_value(initializer) : NULL; value && count < kWeightCount;
       value = next_value(rest), ++count) {
    fwrite(rest, 1, (size_t)(value - rest), text.stream);
    if (strtod(value, &rest) != old->of[count])
      break;
    // Three digits, and no exponent where %g can do without.
    weights->of[count] = strtod(arena_format(arena, "%.3g", weights->of[count]), NULL);
    fprintf(text.stream, "%g", weights->of[count]);
  }
  fputs(rest, text.stream);
  const char *updated = text_close(&text, arena);
  if (count < kWeightCount)
    return runner_fail(runner,
                       "weight %d of %s is not the one in this program; rebuild it, and keep the "
                       "values in the order of their declarations",
                       count + 1, path);
  return replace_file(arena, path, updated, strlen(updated)) ||
         runner_fail(runner, "cannot write %s: %s", path, strerror(errno));
}
