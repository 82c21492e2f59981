#include "config/tuned.h"

#include <string.h>

const Vocabulary kTunedKeys = {.noun = "tuned size's key",
                               .words = {"kernel", "cluster", "splits", "slices"}};
enum { KERNEL, CLUSTER, SPLITS, SLICES, FIELD_COUNT };

static const char *key_of(Arena *arena, const char *card, Size size) {
  return arena_format(arena, "%s %s", size_format(arena, size), card);
}

TunedSize *tuned_find(const TunedTable *table, const char *card, Size size) {
  Arena scratch = {0};
  const int position = index_find(&table->index, key_of(&scratch, card, size));
  arena_free(&scratch);
  return position < 0 ? NULL : &table->items[position];
}

void tuned_put(Arena *arena, TunedTable *table, TunedSize entry) {
  TunedSize *earlier = tuned_find(table, entry.card, entry.size);
  if (earlier) {
    *earlier = entry;
    return;
  }
  index_add(arena, &table->index, key_of(arena, entry.card, entry.size), table->count);
  *ARENA_PUSH(arena, table->items, table->count) = entry;
}

// In a variant, 0 means that the call chooses, which a config says by leaving the key out.
static bool refuse_zero(Diagnostics *diagnostics, const Item *item, const char *key) {
  return diagnose_advice(diagnostics, item->value->location,
                         arena_format(diagnostics->arena, "%s counts from 1", key), NULL);
}

static bool read_count(Diagnostics *diagnostics, const Item *item, const char *key, int *count) {
  long long number = 0;
  const bool ok = !item || (read_integer(diagnostics, item->value, key, kMaxNumber, &number) &&
                            (number != 0 || refuse_zero(diagnostics, item, key)));
  *count = (int)number;
  return ok;
}

static bool read_variant(Diagnostics *diagnostics, const Item *const fields[FIELD_COUNT],
                         LauncherVariant *variant) {
  static const Dimensions kShape = {
      .form = "MxN, such as 2x1", .least = 2, .most = 2, .limit = LAUNCHER_MAX_CLUSTER_BLOCKS};
  const Item *cluster = fields[CLUSTER];
  long long shape[2] = {0};
  if (cluster && !read_dimensions(diagnostics, cluster->value, "`cluster`", &kShape, shape))
    return false;
  if (cluster && shape[0] * shape[1] == 0)
    return refuse_zero(diagnostics, cluster, "`cluster`");
  *variant = (LauncherVariant){.cluster_m = (int)shape[0], .cluster_n = (int)shape[1]};
  return read_count(diagnostics, fields[SPLITS], "`splits`", &variant->splits) &&
         read_count(diagnostics, fields[SLICES], "`slices`", &variant->slices);
}

static bool read_entry(Diagnostics *diagnostics, const Item *item, Choices default_archs,
                       TunedSize *entry) {
  const Item *fields[FIELD_COUNT];
  KernelEntry kernel;
  entry->location = item->key->location;
  if (!size_read(diagnostics, item->key, &entry->size) ||
      !read_fields(diagnostics, item->value, "a tuned size", &kTunedKeys, fields))
    return false;
  if (!fields[KERNEL]) {
    diagnose_error(diagnostics, entry->location, "a tuned size needs a `kernel`");
    return false;
  }
  if (!kernel_entry_read(diagnostics, fields[KERNEL]->value, default_archs, &kernel))
    return false;
  if (kernel.kind != ENTRY_EXPLICIT || kernel_entry_points(&kernel) != 1) {
    diagnose_error(diagnostics, kernel.location,
                   "a tuned size names one kernel for one `arch`, not a set of them; give the "
                   "kernel its own, such as `arch: sm_90a`");
    return false;
  }
  entry->request = kernel_entry_point(&kernel, 0);
  return read_variant(diagnostics, fields, &entry->variant);
}

static bool is_map(Diagnostics *diagnostics, const Node *node, const char *rule) {
  if (node->kind != NODE_MAP)
    diagnose_error(diagnostics, node->location, "%s; this is %s", rule,
                   node_describe(diagnostics->arena, node));
  return node->kind == NODE_MAP;
}

void tuned_read(Diagnostics *diagnostics, const Node *node, Choices default_archs,
                TunedTable *table) {
  const size_t most_name_bytes = sizeof((LauncherDevice *)NULL)->name - 1;
  if (!is_map(diagnostics, node, "`tuned` maps the names of cards to their tables"))
    return;
  for (int i = 0; i < node->count; ++i) {
    const Item *card = &node->items[i];
    if (strlen(card->key->text) > most_name_bytes) {
      diagnose_error(diagnostics, card->key->location, "a card's name has at most %zu bytes",
                     most_name_bytes);
      continue;
    }
    if (!is_map(diagnostics, card->value, "a card's table maps sizes to kernels"))
      continue;
    if (table->count + card->value->count > kMaxKernels) {
      diagnose_error(diagnostics, card->key->location,
                     "this brings `tuned` to %d sizes; the limit is %d",
                     table->count + card->value->count, kMaxKernels);
      return;
    }
    for (int j = 0; j < card->value->count; ++j) {
      TunedSize entry = {.card = card->key->text};
      if (!read_entry(diagnostics, &card->value->items[j], default_archs, &entry))
        continue;
      const TunedSize *earlier = tuned_find(table, entry.card, entry.size);
      if (earlier)
        diagnose_error(diagnostics, entry.location, "size %s is also on line %d", entry.size.text,
                       earlier->location.line);
      else
        tuned_put(diagnostics->arena, table, entry);
    }
  }
}
