// The values that a config lists for one kernel key, and what `arch: native` and `arch: all` stand
// for among them.
#ifndef CONFIG_CHOICES_H
#define CONFIG_CHOICES_H

#include "config/kernel_keys.h"

typedef struct {
  Setting *values;
  int count; // 0 if the key is left out

  // The rest is only for `arch`.
  bool says_native, says_all;
  ArchSet implied; // the values that are there because of those two words, and not by name
} Choices;

// Reads one value or a list of them. Until choices_for_cards is applied, `native` means `all`.
bool choices_read(Diagnostics *diagnostics, const Node *node, KernelKey key, Choices *choices);
// As canonical YAML. `list` puts even a single value in brackets.
const char *choices_format(Arena *arena, KernelKey key, Choices choices, bool list);

// The rest is only for `arch`.

ArchSet choices_archs(Choices archs);
Choices choices_of_archs(Arena *arena, ArchSet archs);
// The same choices on a machine whose cards are served by `cards`. With none, `native` means `all`.
Choices choices_for_cards(Arena *arena, Choices archs, ArchSet cards);
// All that either one says.
Choices choices_join_archs(Arena *arena, Choices first, Choices second);

#endif
