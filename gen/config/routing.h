// The keys of an operation by which arrays on the device choose its rows.
#ifndef CONFIG_ROUTING_H
#define CONFIG_ROUTING_H

#include "config/operation.h"
#include "config/values.h"

enum { ROUTING_GROUPS, ROUTING_GATHER, ROUTING_SCATTER, ROUTING_FIELD_COUNT };
#define ROUTING_KEYS "groups", "gather", "scatter"

extern const Vocabulary kGroupsWords;

// `fields` starts with the items of ROUTING_KEYS. All other tensors must have been added.
bool routing_read(Diagnostics *diagnostics, const Item **fields, Operation *op);

#endif
