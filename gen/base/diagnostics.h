// Messages about a user's file, gathered so that one run reports them all.
#ifndef BASE_DIAGNOSTICS_H
#define BASE_DIAGNOSTICS_H

#include <stdbool.h>
#include <stdio.h>

#include "base/arena.h"

enum { kMaxDiagnostics = 20 };

typedef struct {
  int line, column; // from 1; 0 for the file as a whole
} Location;

typedef enum { SEVERITY_ERROR, SEVERITY_WARNING } Severity;

typedef struct {
  Severity severity;
  Location location;
  const char *message;
  const char *suggestion; // YAML that would be legal in that place, or null
} Diagnostic;

typedef struct {
  Arena *arena;
  const char *path;
  Diagnostic items[kMaxDiagnostics]; // in the file's order
  int count;
  int error_count; // including errors that did not fit in `items`
} Diagnostics;

// Drops a message that repeats another at the same place, as happens when YAML aliases share a
// node.
void diagnose(Diagnostics *diagnostics, Diagnostic diagnostic);
void diagnose_error(Diagnostics *diagnostics, Location location, const char *format, ...)
    PRINTF_LIKE(3, 4);

// Reports an error with a suggestion, and returns false.
bool diagnose_advice(Diagnostics *diagnostics, Location location, const char *message,
                     const char *suggestion);

// `suggestion` may be null.
void diagnose_warning(Diagnostics *diagnostics, Location location, const char *message,
                      const char *suggestion);

// Whether further errors would go unseen, so that costly advice can be skipped.
bool diagnostics_full(const Diagnostics *diagnostics);

// Null if there is none.
const Diagnostic *diagnostics_first_error(const Diagnostics *diagnostics);

void diagnostics_write(const Diagnostics *diagnostics, FILE *stream);

#endif
