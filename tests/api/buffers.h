// For tests that lay out their own tensors, and try each kernel on them.
#ifndef TESTS_API_BUFFERS_H
#define TESTS_API_BUFFERS_H

#include "harness.h"

// With a copy of `host`, or poisoned. It lasts until free_buffers.
void *on_device(const void *host, size_t bytes);
void download(void *host, const void *device, size_t bytes);
void free_buffers(void);

// The operation's next kernel after `previous`, or its first.
const api_kernel *next_kernel(const char *operation, const api_kernel *previous);

#endif
