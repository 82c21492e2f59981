// How a config and its kernels relate to the cards of a machine.
#ifndef PLAN_CARDS_H
#define PLAN_CARDS_H

#include "plan/catalog.h"

// Whether the config says `native` anywhere.
bool cards_are_asked_for(const Config *config);

// Makes `native` mean `cards`. With none, it keeps meaning `all`.
void cards_apply_to_native(Arena *arena, Config *config, ArchSet cards);

// Gives a config that has no top-level `arch` that of `card`. An entry that is illegal there keeps
// the usual default.
void cards_apply_to_default(Arena *arena, Config *config, ArchSet card);

#endif
