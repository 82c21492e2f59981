#include "plan/cards.h"

bool cards_are_asked_for(const Config *config) {
  bool asked = config->archs.says_native;
  for (int i = 0; i < config->operation_count; ++i)
    for (int j = 0; j < config->operations[i].entry_count; ++j)
      asked |= config->operations[i].entries[j].choices[KEY_ARCH].says_native;
  return asked;
}

void cards_apply_to_native(Arena *arena, Config *config, ArchSet cards) {
  if (config->archs.says_native)
    config->archs = choices_for_cards(arena, config->archs, cards);
  for (int i = 0; i < config->operation_count; ++i) {
    for (int j = 0; j < config->operations[i].entry_count; ++j) {
      Choices *archs = &config->operations[i].entries[j].choices[KEY_ARCH];
      if (archs->says_native)
        *archs = choices_for_cards(arena, *archs, cards);
    }
  }
}

void cards_apply_to_default(Arena *arena, Config *config, ArchSet card) {
  if (config->names_arch || !card)
    return;
  const Setting *inherited = config->archs.values;
  config->archs = choices_of_archs(arena, card);
  for (int i = 0; i < config->operation_count; ++i) {
    Operation *op = &config->operations[i];
    for (int j = 0; j < op->entry_count; ++j) {
      KernelEntry on_card = op->entries[j];
      on_card.choices[KEY_ARCH] = config->archs;
      if (op->entries[j].choices[KEY_ARCH].values == inherited &&
          catalog_entry_is_legal(op, &on_card))
        op->entries[j] = on_card;
    }
  }
}
