#include "config/schema.h"

#include <assert.h>
#include <string.h>

#include "config/backward.h"
#include "config/config.h"
#include "config/epilogue_keys.h"
#include "config/operands.h"
#include "config/routing.h"
#include "config/scales.h"
#include "config/weight_keys.h"

typedef struct {
  const char *description;
  json_t *value;
} Field;

static json_t *of_type(const char *type) { return json_pack("{ss}", "type", type); }
static json_t *either(json_t *first, json_t *second) {
  return json_pack("{s[oo]}", "anyOf", first, second);
}
static json_t *list_of(json_t *item) {
  return json_pack("{ss so}", "type", "array", "items", item);
}
static json_t *one_or_list(json_t *item) { return either(json_incref(item), list_of(item)); }
static json_t *map_of(json_t *value) {
  return json_pack("{s[ss] so}", "type", "object", "null", "additionalProperties", value);
}
static json_t *reference(Arena *arena, const char *name) {
  return json_pack("{ss}", "$ref", arena_format(arena, "#/definitions/%s", name));
}

// Appends each spelling in "f16|half".
static json_t *add_spellings(json_t *list, const char *words) {
  for (size_t length = 0; *words; words += length + (words[length] == '|')) {
    length = strcspn(words, "|");
    json_array_append_new(list, json_stringn(words, length));
  }
  return list;
}

static json_t *keyword(const Vocabulary *vocabulary) {
  if (vocabulary == &kFlagWords)
    return of_type("boolean");
  json_t *words = json_array();
  for (int i = 0; i < vocabulary_count(vocabulary); ++i)
    add_spellings(words, vocabulary->words[i]);
  return json_pack("{so}", "enum", words);
}

// The schema of a mapping. `fields` describes its keys, in the vocabulary's order.
static json_t *mapping(const Vocabulary *keys, const Field *fields, int count) {
  assert(count == vocabulary_count(keys));
  json_t *properties = json_object();
  for (int i = 0; i < count; ++i) {
    json_t *names = add_spellings(json_array(), keys->words[i]);
    json_t *property =
        json_pack("{ss s[o]}", "description", fields[i].description, "allOf", fields[i].value);
    for (size_t j = 0; j < json_array_size(names); ++j)
      json_object_set(properties, json_string_value(json_array_get(names, j)), property);
    json_decref(property);
    json_decref(names);
  }
  return json_pack("{ss so s{s{}} sb}", "type", "object", "properties", properties,
                   "patternProperties", "^<<$", "additionalProperties", false);
}
#define MAPPING(keys, ...) mapping(keys, (Field[]){__VA_ARGS__}, COUNT_OF(((Field[]){__VA_ARGS__})))

static json_t *shape(void) {
  return json_pack("{s[{ss ss} o o]}", "anyOf", "type", "string", "pattern",
                   "^ *[0-9]+(-[0-9]+)?( *[xX] *[0-9]+){1,3} *$", list_of(of_type("integer")),
                   map_of(of_type("integer")));
}

static json_t *setting(KernelKey key) {
  const KernelKeyInfo *info = &kKernelKeys[key];
  const Vocabulary *words = info->keywords;
  if (info->kind == KIND_KEYWORD)
    return key == KEY_ARCH ? one_or_list(either(keyword(words), of_type("number")))
                           : keyword(words);
  if (info->kind == KIND_KEYWORD_PAIR)
    return either(keyword(words),
                  MAPPING(&kOperandPairKeys, {"A's", keyword(words)}, {"B's", keyword(words)}));
  json_t *numbers = info->kind == KIND_SHAPE ? shape() : of_type("integer");
  return words ? either(numbers, keyword(words)) : numbers;
}

static json_t *kernel(bool in_sweep) {
  const Vocabulary keys = kernel_entry_keys(in_sweep);
  Field fields[ENTRY_FIELD_COUNT];
  for (KernelKey key = 0; key < KEY_COUNT; ++key)
    fields[key] =
        (Field){kKernelKeys[key].summary, in_sweep ? one_or_list(setting(key)) : setting(key)};
  if (in_sweep)
    return mapping(&keys, fields, KEY_COUNT);
  fields[FIELD_SWEEP] =
      (Field){"Lists of values; every legal combination is a kernel", kernel(true)};
  fields[FIELD_SOURCE] =
      (Field){"An edited copy of a kernel file, relative to this config", of_type("string")};
  return mapping(&keys, fields, ENTRY_FIELD_COUNT);
}

static json_t *matrix(Arena *arena) {
  json_t *scale =
      MAPPING(&kScaleKeys, {"The rows x columns that share a scale", shape()},
              {"The scales' type: f32 or bf16", reference(arena, "type")},
              {"Whether their rows or columns are contiguous", keyword(&kLayoutWords)},
              {"For D, or with `from`: how a computed scale is rounded up", keyword(&kRoundWords)});
  return MAPPING(
      &kMatrixKeys, {"Its elements' type", reference(arena, "type")},
      {"Whether rows or columns are contiguous", keyword(&kLayoutWords)},
      {"For B: no work that is still in flight on the stream writes it", of_type("boolean")},
      {"For 8-bit types: a factor for each block, such as 1x128", either(shape(), scale)},
      {"For A: the type that the caller has it in, which the call quantizes",
       reference(arena, "type")},
      {"For B: the checkpoint's format, in place of a type and a layout", keyword(&kFormatWords)},
      {"With a format: the bits of a code, 4 or 8", of_type("integer")},
      {"With a format: the positions of K that share a scale",
       either(of_type("integer"), keyword(&kGroupWords))},
      {"With a format: there are no zero points", of_type("boolean")},
      {"With a format: an array says which group each position of K is in",
       either(of_type("boolean"), keyword(&kActOrderWords))},
      {"With a format: the scales' type", keyword(&kGroupScaleWords)});
}

static Field sizes_field(void) {
  return (Field){"What bench and tune run: MxNxK or MxNxKxBATCH", one_or_list(shape())};
}

static Field kernels_field(Arena *arena) {
  return (Field){
      "Kernels, sweeps and the word default",
      one_or_list(either(json_pack("{ss}", "const", "default"), reference(arena, "kernel")))};
}

static Field tuned_field(Arena *arena) {
  json_t *tuned = MAPPING(&kTunedKeys, {"The kernel for this size", reference(arena, "kernel")},
                          {"The cluster, for cluster: auto", shape()},
                          {"The splits, for split_k: auto", of_type("integer")},
                          {"The threads that share a tile, for mma: sliced", of_type("integer")});
  return (Field){"Kernels by card and size", map_of(map_of(tuned))};
}

static json_t *step(Arena *arena) {
  return MAPPING(&kKernelListKeys, sizes_field(), kernels_field(arena), tuned_field(arena));
}

static json_t *operation(Arena *arena) {
  json_t *input = MAPPING(
      &kInputKeys, {"What it has a value for", keyword(&kPerWords)},
      {"Its elements' type", reference(arena, "type")},
      {"Whether a scalar is passed by value or read from device memory", keyword(&kOnWords)});
  json_t *output = MAPPING(&kOutputKeys, {"Its expression", of_type("string")},
                           {"Its elements' type", reference(arena, "type")},
                           {"How it joins the expression's values", keyword(&kReductionWords)},
                           {"With `reduce`: what it has a value for", keyword(&kPerWords)});
  json_t *steps =
      MAPPING(&kStepKeys, {"The forward pass that keeps what the gradients need", step(arena)},
              {"The gradients of what the expressions read", step(arena)},
              {"The product that gives A's gradient", step(arena)},
              {"The product that gives B's gradient", step(arena)});
  return MAPPING(
      &kOperationKeys, {"The m x k matrix", matrix(arena)}, {"The k x n matrix", matrix(arena)},
      {"The m x n result, and C", either(matrix(arena), keyword(&kNoneWords))},
      {"The type of the sums", reference(arena, "type")},
      {"Keeps sums of 8-bit floats in the tensor cores' short format", of_type("boolean")},
      {"Multiplies f32 on tensor cores, as three tf32 products", keyword(&kMathWords)},
      {"Gives a row the same bits whatever M, the batch and the workspace are", of_type("boolean")},
      {"The epilogue's inputs, by name", map_of(either(keyword(&kPerWords), input))},
      {"Further outputs, by name", map_of(either(of_type("string"), output))},
      {"D as an expression of acc, such as gelu(acc + bias)", of_type("string")},
      {"The axis that is cut into groups, each with a B or a D of its own", keyword(&kGroupsWords)},
      {"Indices pick the rows of A", of_type("boolean")},
      {"Indices say where the rows of D go", of_type("boolean")},
      {"Adds the operations for its gradients", either(of_type("boolean"), steps)}, sizes_field(),
      kernels_field(arena), tuned_field(arena));
}

json_t *schema_describe(Arena *arena) {
  json_t *schema = json_pack("{ss ss s[s]}", "$schema", "http://json-schema.org/draft-07/schema#",
                             "title", "tilegen config", "required", "operations");
  json_object_update_new(
      schema,
      MAPPING(&kTopKeys, {"The format's version", json_pack("{si}", "const", kConfigVersion)},
              {"The prefix of every symbol", of_type("string")},
              {"The kernels' default architecture", setting(KEY_ARCH)},
              {"Operations by name; each becomes one C function", map_of(operation(arena))}));
  json_object_set_new(json_object_get(schema, "patternProperties"), "^x-", json_object());
  json_object_set_new(schema, "definitions",
                      json_pack("{so so}", "type", keyword(&kTypeWords), "kernel", kernel(false)));
  return schema;
}
