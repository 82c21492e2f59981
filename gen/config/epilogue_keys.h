// The keys of an operation that give its epilogue.
#ifndef CONFIG_EPILOGUE_KEYS_H
#define CONFIG_EPILOGUE_KEYS_H

#include <jansson.h>

#include "config/operation.h"

enum { OP_INPUTS, OP_OUTPUTS, OP_EPILOGUE, EPILOGUE_FIELD_COUNT };
#define EPILOGUE_KEYS "inputs", "outputs", "epilogue"

extern const Vocabulary kInputKeys, kOutputKeys, kPerWords, kOnWords, kReductionWords;

// `fields` starts with the items of EPILOGUE_KEYS, and `location` is the operation's. Its matrices
// must have been read. `catalog` and `symbols` are as for name_check_operation.
bool epilogue_read(Diagnostics *diagnostics, const Item **fields, Location location,
                   const char *catalog, json_t *symbols, Operation *op);

#endif
