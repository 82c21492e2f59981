// The file that stands for a user's edited kernel in a build.
#ifndef EMIT_EDITED_KERNEL_H
#define EMIT_EDITED_KERNEL_H

#include <jansson.h>

#include "plan/catalog.h"

// The names that templates/edited_kernel.cu.in needs beside those of bind_kernel.
json_t *bind_edited_kernel(Arena *arena, const Kernel *kernel);

#endif
