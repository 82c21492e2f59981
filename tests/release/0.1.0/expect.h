// What this release's programs share. Each ends with `return failures > 0`.
#include <stdio.h>

static int failures;

#define EXPECT(condition) expect(condition, #condition, __LINE__)
static void expect(int condition, const char *text, int line) {
  if (!condition) {
    printf("line %d: %s\n", line, text);
    ++failures;
  }
}
