#include "config/values.h"

#include <ctype.h>
#include <string.h>

#include "base/text.h"
#include "config/foreign_keys.h"

static const char kIgnored[] = "_-. \t\n";
static const char kSpaces[] = " \t\n";

const Vocabulary kFlagWords = {.noun = "value", .words = {"false|no|off|0", "true|yes|on|1"}};

// Whether `text` is one of the spellings in "f16|half", apart from case and the ignored characters.
static bool spells(const char *text, const char *spellings) {
  for (const char *word = spellings;; word = strchr(word, '|') + 1) {
    // Only spaces are skipped in front, so that -80 is not taken for the architecture 80.
    const char *t = text + strspn(text, kSpaces), *w = word;
    while (*t && *w != '|' && tolower((unsigned char)*t) == *w) {
      t += 1 + strspn(t + 1, kIgnored);
      w += 1 + strspn(w + 1, kIgnored);
    }
    if (!*t && (!*w || *w == '|'))
      return true;
    if (!strchr(word, '|'))
      return false;
  }
}

bool is_word(const Node *node, const char *spellings) {
  return node->kind == NODE_SCALAR && spells(node->text, spellings);
}

int vocabulary_count(const Vocabulary *vocabulary) {
  int count = 0;
  while (count < kMaxVocabulary && vocabulary->words[count])
    ++count;
  return count;
}

const char *vocabulary_word(Arena *arena, const Vocabulary *vocabulary, int index) {
  return arena_copy(arena, vocabulary->words[index], strcspn(vocabulary->words[index], "|"));
}

int vocabulary_find(const Vocabulary *vocabulary, const Node *node) {
  for (int i = 0; i < vocabulary_count(vocabulary); ++i)
    if (is_word(node, vocabulary->words[i]))
      return i;
  return -1;
}

const char *node_describe(Arena *arena, const Node *node) {
  if (node->kind == NODE_SCALAR)
    return arena_format(arena, "`%s`", text_printable(arena, node->text));
  if (node->kind == NODE_LIST)
    return node->count ? arena_format(arena, "a list of %d", node->count) : "an empty list";
  return node->kind == NODE_MAP ? "a mapping" : "an empty value";
}

// Reports that `node` is not what was wanted.
static bool refuse(Diagnostics *diagnostics, const Node *node, const char *what,
                   const char *wanted) {
  if (diagnostics_full(diagnostics)) {
    ++diagnostics->error_count;
    return false;
  }
  const char *colon = node->kind == NODE_SCALAR ? strchr(node->text, ':') : NULL;
  diagnose_error(diagnostics, node->location, "%s must be %s, not %s%s", what, wanted,
                 node_describe(diagnostics->arena, node),
                 colon && colon[1] != ' ' ? "; put a space after the colon" : "");
  return false;
}

static void report_unknown(Diagnostics *diagnostics, const Node *node,
                           const Vocabulary *vocabulary) {
  Arena *arena = diagnostics->arena;
  const char *words[kMaxVocabulary];
  int count = 0;
  for (; count < kMaxVocabulary && vocabulary->words[count]; ++count)
    words[count] = vocabulary_word(arena, vocabulary, count);
  const char *all = text_alternatives(arena, words, count), *found = node_describe(arena, node);
  const int nearest = node->kind == NODE_SCALAR ? text_nearest(node->text, words, count) : -1;

  if (node->kind != NODE_SCALAR || strchr(node->text, ':'))
    refuse(diagnostics, node, arena_format(arena, "the %s", vocabulary->noun), all);
  else if (vocabulary->reserved && is_word(node, vocabulary->reserved))
    diagnose_error(diagnostics, node->location,
                   "%s %s is not supported by this version of tilegen, which has %s",
                   vocabulary->noun, found, all);
  else if (strchr(node->text, ','))
    diagnose_error(diagnostics, node->location,
                   "unknown %s %s; a list needs brackets, as in [a, b]", vocabulary->noun, found);
  else if (nearest >= 0 && !vocabulary->never_guess)
    diagnose_error(diagnostics, node->location, "unknown %s %s; did you mean `%s`?",
                   vocabulary->noun, found, words[nearest]);
  else
    diagnose_error(diagnostics, node->location, "unknown %s %s; expected %s", vocabulary->noun,
                   found, all);
}

bool read_keyword(Diagnostics *diagnostics, const Node *node, const Vocabulary *vocabulary,
                  int *index) {
  const int found = vocabulary_find(vocabulary, node);
  if (found >= 0) {
    *index = found;
    return true;
  }
  if (diagnostics_full(diagnostics))
    ++diagnostics->error_count;
  else
    report_unknown(diagnostics, node, vocabulary);
  return false;
}

bool read_flag(Diagnostics *diagnostics, const Item *item, bool *flag) {
  int word = 0;
  const bool ok = !item || read_keyword(diagnostics, item->value, &kFlagWords, &word);
  *flag = word;
  return ok;
}

// Triton's or CUTLASS's name for one of our keys gets that key, and not the one that is spelled
// most like it.
static bool read_key(Diagnostics *diagnostics, const Node *node, const Vocabulary *keys,
                     int *index) {
  const bool needs_advice = vocabulary_find(keys, node) < 0 && !diagnostics_full(diagnostics);
  for (const ForeignKey *key = kForeignKeys; needs_advice && key->spellings; ++key)
    if (is_word(node, key->spellings))
      return diagnose_advice(diagnostics, node->location,
                             arena_format(diagnostics->arena, "unknown %s %s; %s", keys->noun,
                                          node_describe(diagnostics->arena, node), key->advice),
                             key->example);
  return read_keyword(diagnostics, node, keys, index);
}

bool read_fields(Diagnostics *diagnostics, const Node *node, const char *what,
                 const Vocabulary *keys, const Item **fields) {
  for (int i = 0; i < vocabulary_count(keys); ++i)
    fields[i] = NULL;
  if (node->kind != NODE_MAP)
    return refuse(diagnostics, node, what, "a mapping of `key: value`");
  for (const Item *item = node->items; item && item < node->items + node->count; ++item) {
    int key = 0;
    if (!read_key(diagnostics, item->key, keys, &key))
      continue;
    // The YAML reader has dealt with keys that are spelled alike, but not with `tile` and `Tile`.
    // As there, a mapping's own key overrides one that `<<` merged in.
    if (!fields[key])
      fields[key] = item;
    else if (fields[key]->written_in == item->written_in)
      diagnose_error(diagnostics, item->key->location, "duplicate key %s; it is also on line %d",
                     node_describe(diagnostics->arena, item->key), fields[key]->key->location.line);
  }
  return true;
}

// Reads digits, as in 4096, 4_096 or 4096.0, and the spaces around them. Returns the text that
// follows, or null if there are no digits. A value stops growing once it has passed `limit`.
static const char *scan_integer(const char *text, long long limit, long long *value) {
  text += strspn(text, kSpaces);
  text += *text == '+';
  if (!isdigit((unsigned char)*text))
    return NULL;
  for (*value = 0; isdigit((unsigned char)*text) || *text == '_'; ++text)
    if (*text != '_' && *value <= limit)
      *value = *value * 10 + (*text - '0');
  if (*text == '.')
    text += 1 + strspn(text + 1, "0");
  return text + strspn(text, kSpaces);
}

static bool within(Diagnostics *diagnostics, const Node *node, const char *what, long long value,
                   long long limit) {
  if (value > limit)
    diagnose_error(diagnostics, node->location, "%s passes the limit of %lld", what, limit);
  return value <= limit;
}

static bool is_integer(const Node *node, long long limit, long long *value) {
  const char *rest = node->kind == NODE_SCALAR ? scan_integer(node->text, limit, value) : NULL;
  return rest && !*rest;
}

bool read_integer(Diagnostics *diagnostics, const Node *node, const char *what, long long limit,
                  long long *value) {
  if (!is_integer(node, limit, value))
    return refuse(diagnostics, node, what, "a whole number that is not negative");
  return within(diagnostics, node, what, *value, limit);
}

// Reads text such as 128x256x64. Returns how many extents it has, or 0 if it has another form.
static int scan_dimensions(const char *text, const Dimensions *dimensions, long long *extents) {
  static const char kTimesSign[] = "\xC3\x97";
  for (int count = 1; count <= dimensions->most; ++count) {
    text = scan_integer(text, dimensions->limit, &extents[count - 1]);
    if (!text || !*text)
      return text ? count : 0;
    if (text_starts_with(text, kTimesSign))
      text += strlen(kTimesSign);
    else if (strchr("xX*", *text))
      ++text;
    else
      break;
  }
  return 0;
}

static bool read_named_dimensions(Diagnostics *diagnostics, const Node *node, const char *what,
                                  const Dimensions *dimensions, long long *extents) {
  static const char *const kNames[kMaxDimensions] = {"m", "n", "k", "batch"};
  Vocabulary keys = {.noun = "key"};
  for (int i = 0; i < dimensions->most; ++i)
    keys.words[i] = kNames[i];
  const Item *fields[kMaxDimensions] = {0};
  const int errors_before = diagnostics->error_count;
  bool ok = read_fields(diagnostics, node, what, &keys, fields);
  for (int i = 0; i < dimensions->most; ++i) {
    if (fields[i]) {
      ok &= read_integer(diagnostics, fields[i]->value, what, dimensions->limit, &extents[i]);
    } else if (i < dimensions->least) {
      diagnose_error(diagnostics, node->location, "%s needs `%s`", what, kNames[i]);
      ok = false;
    }
  }
  return ok && diagnostics->error_count == errors_before;
}

bool read_dimensions(Diagnostics *diagnostics, const Node *node, const char *what,
                     const Dimensions *dimensions, long long *extents) {
  if (node->kind == NODE_MAP)
    return read_named_dimensions(diagnostics, node, what, dimensions, extents);
  int count = node->kind == NODE_SCALAR ? scan_dimensions(node->text, dimensions, extents) : 0;
  if (node->kind == NODE_LIST && node->count <= dimensions->most)
    for (; count < node->count; ++count)
      if (!read_integer(diagnostics, node->items[count].value, what, dimensions->limit,
                        &extents[count]))
        return false;
  if (count < dimensions->least)
    return refuse(diagnostics, node, what, dimensions->form);
  for (int i = 0; i < count; ++i)
    if (!within(diagnostics, node, what, extents[i], dimensions->limit))
      return false;
  return true;
}

static bool is_list_of_choices(const Node *node, bool is_shape) {
  long long unused = 0;
  return node->kind == NODE_LIST &&
         !(is_shape && node->count > 0 && is_integer(node->items[0].value, 0, &unused));
}

int choice_count(const Node *node, bool is_shape) {
  return is_list_of_choices(node, is_shape) ? node->count : 1;
}

const Node *choice_at(const Node *node, bool is_shape, int index) {
  return is_list_of_choices(node, is_shape) ? node->items[index].value : node;
}
