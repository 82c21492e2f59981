#include "config/choices.h"

#include "base/text.h"

static ArchId arch_at(Choices archs, int index) { return archs.values[index].part[0]; }

ArchSet choices_archs(Choices archs) {
  ArchSet set = 0;
  for (int i = 0; i < archs.count; ++i)
    set |= arch_bit(arch_at(archs, i));
  return set;
}

// Appends those of `set` that the choices lack, and returns them.
static ArchSet add_archs(Arena *arena, Choices *archs, ArchSet set) {
  const ArchSet added = set & ~choices_archs(*archs);
  for (ArchId arch = 0; arch < ARCH_COUNT; ++arch)
    if (added & arch_bit(arch))
      *ARENA_PUSH(arena, archs->values, archs->count) = setting_of_one(arch);
  return added;
}

Choices choices_of_archs(Arena *arena, ArchSet archs) {
  Choices choices = {0};
  add_archs(arena, &choices, archs);
  return choices;
}

// A copy without the implied values.
static Choices named_archs(Arena *arena, Choices archs) {
  Choices named = {.says_native = archs.says_native, .says_all = archs.says_all};
  for (int i = 0; i < archs.count; ++i)
    if (!(archs.implied & arch_bit(arch_at(archs, i))))
      *ARENA_PUSH(arena, named.values, named.count) = archs.values[i];
  return named;
}

Choices choices_for_cards(Arena *arena, Choices archs, ArchSet cards) {
  Choices result = named_archs(arena, archs);
  if (archs.says_native)
    result.implied |= add_archs(arena, &result, cards ? cards : kAllArchs);
  if (archs.says_all)
    result.implied |= add_archs(arena, &result, kAllArchs);
  return result;
}

Choices choices_join_archs(Arena *arena, Choices first, Choices second) {
  Choices joined = named_archs(arena, first);
  add_archs(arena, &joined, choices_archs(second) & ~second.implied);
  joined.implied = add_archs(arena, &joined, first.implied | second.implied);
  joined.says_native |= second.says_native;
  joined.says_all |= second.says_all;
  return joined;
}

// Replaces the words `native` and `all` with the architectures that they stand for.
static Choices expand_words(Arena *arena, Choices written) {
  Choices archs = {0};
  for (int i = 0; i < written.count; ++i) {
    const int word = written.values[i].part[0];
    archs.says_native |= word == kArchWordNative;
    archs.says_all |= word == kArchWordAll;
    if (word < ARCH_COUNT)
      *ARENA_PUSH(arena, archs.values, archs.count) = written.values[i];
  }
  return choices_for_cards(arena, archs, /*cards=*/0);
}

// A card's name is no value of `arch`, but whoever writes one is told the value.
static bool refuse_card_name(Diagnostics *diagnostics, const Node *node) {
  static const char *const kCards[ARCH_COUNT] = {
      [ARCH_SM70] = "volta|v100",
      [ARCH_SM75] = "turing|t4|rtx2060|rtx2070|rtx2080|rtx2080ti",
      [ARCH_SM80] = "a100|a800|a30",
      [ARCH_SM86] = "a10|a10g|a40|a6000|orin|rtx3060|rtx3070|rtx3080|rtx3090",
      [ARCH_SM89] = "ada|l4|l40|l40s|rtx4060|rtx4070|rtx4080|rtx4090",
      [ARCH_SM90A] = "hopper|h100|h200|h800|h20|gh200",
      [ARCH_SM100] = "b100|b200|b300|gb200|gb300|thor",
      [ARCH_SM120] = "gb10|rtx5060|rtx5070|rtx5080|rtx5090"};
  Arena *arena = diagnostics->arena;
  for (ArchId arch = 0; arch < ARCH_COUNT; ++arch) {
    if (is_word(node, kCards[arch])) {
      diagnose_advice(diagnostics, node->location,
                      arena_format(arena, "`arch` takes no names of cards; %s is served by %s",
                                   node_describe(arena, node), kArchs[arch].name),
                      arena_format(arena, "arch: %s", kArchs[arch].name));
      return true;
    }
  }
  return false;
}

bool choices_read(Diagnostics *diagnostics, const Node *node, KernelKey key, Choices *choices) {
  const bool is_shape = kKernelKeys[key].kind == KIND_SHAPE;
  const int count = choice_count(node, is_shape);
  *choices = (Choices){.values = ARENA_ARRAY(diagnostics->arena, Setting, count), .count = count};
  bool ok = count > 0;
  if (!ok)
    diagnose_error(diagnostics, node->location, "the list for `%s` is empty",
                   kKernelKeys[key].name);
  for (int i = 0; i < count; ++i) {
    const Node *value = choice_at(node, is_shape, i);
    ok &= !(key == KEY_ARCH && refuse_card_name(diagnostics, value)) &&
          setting_read(diagnostics, value, key, &choices->values[i]);
  }
  if (ok && key == KEY_ARCH)
    *choices = expand_words(diagnostics->arena, *choices);
  return ok;
}

// The reverse of expand_words.
static Choices restore_words(Arena *arena, Choices archs) {
  Choices written = named_archs(arena, archs);
  if (archs.says_native)
    *ARENA_PUSH(arena, written.values, written.count) = setting_of_one(kArchWordNative);
  if (archs.says_all)
    *ARENA_PUSH(arena, written.values, written.count) = setting_of_one(kArchWordAll);
  return written;
}

const char *choices_format(Arena *arena, KernelKey key, Choices choices, bool list) {
  const Choices written = key == KEY_ARCH ? restore_words(arena, choices) : choices;
  const bool brackets = list || written.count > 1;
  Text text;
  text_open(&text);
  fputs(brackets ? "[" : "", text.stream);
  for (int i = 0; i < written.count; ++i)
    fprintf(text.stream, "%s%s", i ? ", " : "", setting_format(arena, key, &written.values[i]));
  fputs(brackets ? "]" : "", text.stream);
  return text_close(&text, arena);
}
