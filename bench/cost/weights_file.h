// The values in cost_weights.h.
#ifndef COST_WEIGHTS_FILE_H
#define COST_WEIGHTS_FILE_H

#include "estimates.h"

// Replaces the values in the file's initializer. It must list all of them in the order of their
// declarations, and they must be `old`, which shows that this program was built from that file.
// `weights` are rounded to what is written.
bool weights_file_update(Runner *runner, const char *path, const CostWeights *old,
                         CostWeights *weights);

#endif
