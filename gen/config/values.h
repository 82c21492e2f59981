// Reads the values that a config is made of, in the ways that people spell them. Each function
// reports what it refuses and then returns false.
#ifndef CONFIG_VALUES_H
#define CONFIG_VALUES_H

#include "config/yaml_tree.h"

enum { kMaxVocabulary = 24, kMaxDimensions = 4 };

// The keys of a mapping, or the keywords of a value. Case, `_`, `-`, `.` and spaces are ignored.
typedef struct {
  const char *noun;
  // For each index, its spellings with the canonical one first, as in "f16|half|fp16".
  const char *words[kMaxVocabulary];
  const char *reserved; // spellings that this version recognises but cannot honour
  bool never_guess;     // since a word that is nearly one of these means something else
} Vocabulary;

extern const Vocabulary kFlagWords; // false, then true

int vocabulary_count(const Vocabulary *vocabulary);
const char *vocabulary_word(Arena *arena, const Vocabulary *vocabulary, int index);
bool is_word(const Node *node, const char *spellings);

// The index of the word that a node spells, or -1.
int vocabulary_find(const Vocabulary *vocabulary, const Node *node);

bool read_keyword(Diagnostics *diagnostics, const Node *node, const Vocabulary *vocabulary,
                  int *index);
// `item` is null for a key that is absent, which means false.
bool read_flag(Diagnostics *diagnostics, const Item *item, bool *flag);

// Sorts a mapping's pairs by key into `fields`, which has an element for each word. Absent keys
// stay null. Only a node that is no mapping returns false, so that callers go on to find more
// errors.
bool read_fields(Diagnostics *diagnostics, const Node *node, const char *what,
                 const Vocabulary *keys, const Item **fields);

bool read_integer(Diagnostics *diagnostics, const Node *node, const char *what, long long limit,
                  long long *value);

// Extents written as 128x256x64, [128, 256, 64] or {m: 128, n: 256, k: 64}.
typedef struct {
  const char *form; // for messages, such as "MxNxK"
  int least, most;  // how many extents there may be
  long long limit;  // of each extent
} Dimensions;

// Extents that are left out keep their value.
bool read_dimensions(Diagnostics *diagnostics, const Node *node, const char *what,
                     const Dimensions *dimensions, long long *extents);

// These treat one value as a list of one. With `is_shape`, a list of bare numbers such as [64, 64]
// is one value.
int choice_count(const Node *node, bool is_shape);
const Node *choice_at(const Node *node, bool is_shape, int index);

// For messages: "`text`", "a list of 3", "a mapping" and so on.
const char *node_describe(Arena *arena, const Node *node);

#endif
