#include "config/kernel_entry.h"

Vocabulary kernel_entry_keys(bool in_sweep) {
  Vocabulary keys = {.noun = "kernel key"};
  for (int key = 0; key < KEY_COUNT; ++key)
    keys.words[key] = kKernelKeys[key].name;
  if (!in_sweep) {
    keys.words[FIELD_SWEEP] = "sweep";
    keys.words[FIELD_SOURCE] = "source";
  }
  return keys;
}

KernelEntry kernel_entry_default(Choices archs, Location location) {
  return (KernelEntry){
      .kind = ENTRY_DEFAULT, .location = location, .choices = {[KEY_ARCH] = archs}};
}

KernelEntry kernel_entry_of(KernelRequest *request, Location location) {
  KernelEntry entry = {.kind = ENTRY_EXPLICIT, .location = location, .source = request->source};
  for (int key = 0; key < KEY_COUNT; ++key)
    if (request->settings[key].given)
      entry.choices[key] = (Choices){.values = &request->settings[key], .count = 1};
  return entry;
}

static bool read_fixed(Diagnostics *diagnostics, const Node *node, KernelKey key,
                       Choices *choices) {
  if (key != KEY_ARCH && choice_count(node, kKernelKeys[key].kind == KIND_SHAPE) > 1) {
    diagnose_error(diagnostics, node->location,
                   "`%s` takes one value; to try several, write `sweep: {%s: [...]}`",
                   kKernelKeys[key].name, kKernelKeys[key].name);
    return false;
  }
  return choices_read(diagnostics, node, key, choices);
}

static bool refuse_swept_source(Diagnostics *diagnostics, const Node *key) {
  diagnose_error(diagnostics, key->location,
                 "a `source` is one kernel and cannot be part of a sweep; give each file an entry "
                 "of its own");
  return false;
}

static bool read_source(Diagnostics *diagnostics, const Item **fields, KernelEntry *entry) {
  if (fields[FIELD_SWEEP])
    return refuse_swept_source(diagnostics, fields[FIELD_SOURCE]->key);
  if (!fields[KEY_ARCH]) {
    entry->choices[KEY_ARCH] = (Choices){0}; // the file's banner says, and not the top level
  } else if (entry->choices[KEY_ARCH].count > 1) {
    diagnose_error(diagnostics, fields[KEY_ARCH]->value->location,
                   "a `source` is one kernel and takes one `arch`; give each an entry of its own");
    return false;
  }
  entry->source = kernel_source_read(diagnostics, fields[FIELD_SOURCE]->value);
  return entry->source != NULL;
}

static bool read_sweep(Diagnostics *diagnostics, const Node *node, const Item **fixed,
                       KernelEntry *entry) {
  for (int i = 0; node->kind == NODE_MAP && i < node->count; ++i)
    if (is_word(node->items[i].key, "source"))
      return refuse_swept_source(diagnostics, node->items[i].key);
  const Vocabulary keys = kernel_entry_keys(true);
  const Item *swept[KEY_COUNT];
  if (!read_fields(diagnostics, node, "`sweep`", &keys, swept))
    return false;
  bool ok = node->count > 0;
  if (!ok)
    diagnose_error(diagnostics, node->location, "this sweep is empty");
  for (int key = 0; key < KEY_COUNT; ++key) {
    if (swept[key] && fixed[key]) {
      diagnose_error(diagnostics, swept[key]->key->location,
                     "`%s` is both swept and fixed; it is also on line %d", kKernelKeys[key].name,
                     fixed[key]->key->location.line);
      ok = false;
    } else if (swept[key]) {
      ok &= choices_read(diagnostics, swept[key]->value, key, &entry->choices[key]);
    }
  }
  return ok;
}

bool kernel_entry_read(Diagnostics *diagnostics, const Node *node, Choices default_archs,
                       KernelEntry *entry) {
  *entry = kernel_entry_default(default_archs, node->location);
  if (is_word(node, "default"))
    return true;

  const Vocabulary keys = kernel_entry_keys(false);
  const Item *fields[ENTRY_FIELD_COUNT];
  const int errors_before = diagnostics->error_count;
  if (!read_fields(diagnostics, node, "a kernel other than `default`", &keys, fields))
    return false;
  bool ok = true;
  for (int key = 0; key < KEY_COUNT; ++key)
    if (fields[key])
      ok &= read_fixed(diagnostics, fields[key]->value, key, &entry->choices[key]);
  entry->kind = fields[FIELD_SWEEP] ? ENTRY_SWEEP : ENTRY_EXPLICIT;
  if (fields[FIELD_SWEEP])
    ok &= read_sweep(diagnostics, fields[FIELD_SWEEP]->value, fields, entry);
  if (fields[FIELD_SOURCE])
    ok &= read_source(diagnostics, fields, entry);
  return ok && diagnostics->error_count == errors_before;
}

double kernel_entry_points(const KernelEntry *entry) {
  double points = 1;
  for (int key = 0; key < KEY_COUNT; ++key)
    points *= entry->choices[key].count ? entry->choices[key].count : 1;
  return points;
}

KernelRequest kernel_entry_point(const KernelEntry *entry, int index) {
  KernelRequest request = {.source = entry->source};
  for (int turn = 0; turn < KEY_COUNT; ++turn) {
    // After the architecture, later keys vary faster, so that a listing is ordered by tile.
    const int key = turn == 0 ? KEY_ARCH : KEY_COUNT - turn;
    const Choices *choices = &entry->choices[key];
    if (choices->count > 0) {
      request.settings[key] = choices->values[index % choices->count];
      index /= choices->count;
    }
  }
  return request;
}
