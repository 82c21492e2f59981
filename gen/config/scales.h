// The keys `scale` and `from` of a matrix.
#ifndef CONFIG_SCALES_H
#define CONFIG_SCALES_H

#include <jansson.h>

#include "config/operation.h"

extern const Vocabulary kScaleKeys, kRoundWords;

// Reads them into a matrix whose type and layout are set. `tensor` is its row in the table.
// A node is null if its key is left out.
bool scales_read(Diagnostics *diagnostics, const Node *scale, const Node *from, int tensor,
                 Matrix *matrix);
// Adds the scales' rows to a table that has all its others, and takes their names in the catalog.
bool scales_add(Diagnostics *diagnostics, Location location, const char *catalog, json_t *symbols,
                Operation *op);

#endif
