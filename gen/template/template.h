// A line-based template engine over a JSON context. It knows nothing of CUDA.
//
//   ${a.b}               a string, integer or boolean; an unknown name is an error
//   ${list: f(@)}        the list's items, each put in place of @, joined by ", "
//   $${                  a literal ${
//   $if a, $if not a     with $elif, $else and $end; the value must be a boolean
//   $for x in list       up to $end; also defines loop.first, loop.last and loop.comma
//   $include path        another template, with the same names; the path may hold ${}
//   $# text              a comment
//
// A directive starts in the first column and takes its whole line.
#ifndef TEMPLATE_TEMPLATE_H
#define TEMPLATE_TEMPLATE_H

#include <jansson.h>

#include "base/arena.h"

enum { kMaxTemplateDepth = 32, kMaxTemplateSteps = 4000000, kMaxTemplateOutputBytes = 64 << 20 };

typedef struct {
  const char *path, *text;
} TemplateFile;

typedef struct {
  const TemplateFile *files; // ends with a null path
  const char *directory;     // if not null, its files take the place of those above
} TemplateSet;

// The files of templates/, runtime/, simulator/ and reference/, built into the program. A path
// leaves out a leading templates/ or runtime/.
extern const TemplateFile kBuiltinTemplates[];

// A template's text as it is, or null if there is none.
const char *template_find(Arena *arena, const TemplateSet *set, const char *path);

// Returns the expansion, or null with "PATH:LINE: ..." in `error`.
char *template_render(Arena *arena, const TemplateSet *set, const char *path, const json_t *context,
                      const char **error);

#endif
