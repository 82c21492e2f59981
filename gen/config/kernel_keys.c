#include "config/kernel_keys.h"

#include <ctype.h>

#include "base/text.h"
#include "hw/arch.h"

// The planner states the real bounds, with advice. This one only keeps its arithmetic in range.
enum { kMaxNumber = 1000000 };

static const Vocabulary kArchWords = {
    "arch",
    {[ARCH_SM70] = "sm_70|70",
     [ARCH_SM75] = "sm_75|75",
     [ARCH_SM80] = "sm_80|80",
     [ARCH_SM86] = "sm_86|86",
     [ARCH_SM89] = "sm_89|89",
     [ARCH_SM90A] = "sm_90a|sm_90|90a|90",
     [ARCH_SM100] = "sm_100|100",
     [ARCH_SM120] = "sm_120|120"},
    "sm_50|sm_60|sm_61|sm_72|sm_87|sm_100a|sm_103|sm_120a|sm_121"};
static const Vocabulary kMmaWords = {"mma",
                                     {[MMA_SIMT] = "simt",
                                      [MMA_VOLTA] = "volta",
                                      [MMA_MMA_SYNC] = "mma_sync",
                                      [MMA_WGMMA] = "wgmma"},
                                     NULL};
static const Vocabulary kThreadMapWords = {"thread map",
                                           {[MAP_STRIPMINED] = "stripmined",
                                            [MAP_THREAD_CONTIGUOUS] = "thread_contiguous",
                                            [MAP_THREAD_STRIDED] = "thread_strided",
                                            [MAP_WARP_RAKED] = "warp_raked",
                                            [MAP_WARP_STRIPED] = "warp_striped",
                                            [MAP_THREAD_TILE_2D] = "thread_tile_2d",
                                            [MAP_TRANSPOSED_SIMT] = "transposed_simt",
                                            [MAP_TRANSPOSED_WARP] = "transposed_warp",
                                            [MAP_TRANSPOSED_TILE_2D] = "transposed_tile_2d"},
                                           NULL};
static const Vocabulary kResidueWords = {
    "residue", {[RESIDUE_PROLOGUE] = "prologue", [RESIDUE_LOOP] = "loop"}, NULL};
static const Vocabulary kStoreWords = {"store",
                                       {[STORE_DIRECT] = "direct",
                                        [STORE_STAGED] = "staged",
                                        [STORE_TMA] = "tma",
                                        [STORE_AUTO] = "auto"},
                                       NULL};
static const Vocabulary kScheduleWords = {
    "schedule", {[SCHEDULE_COOPERATIVE] = "cooperative", [SCHEDULE_PING_PONG] = "ping_pong"}, NULL};
static const Vocabulary kClusterWords = {"cluster", {[CLUSTER_AUTO] = "auto"}, NULL};
static const Vocabulary kSplitWords = {
    "split_k", {[SPLIT_AUTO] = "auto", [SPLIT_STREAM] = "stream|stream_k"}, NULL};
static const Vocabulary kReduceWords = {
    "reduce", {[REDUCE_WORKSPACE] = "workspace", [REDUCE_CLUSTER] = "cluster"}, NULL};

const KernelKeyInfo kKernelKeys[KEY_COUNT] = {
    [KEY_ARCH] = {"arch", KIND_KEYWORD, .keywords = &kArchWords,
                  .summary = "The architecture to build for"},
    [KEY_MMA] = {"mma", KIND_KEYWORD, .keywords = &kMmaWords, .summary = "The back end"},
    [KEY_TILE] = {"tile", KIND_SHAPE, .dimensions = {"MxNxK, such as 128x256x64", 3, 3, kMaxNumber},
                  .summary = "A block's MxNxK"},
    [KEY_WARP] = {"warp", KIND_SHAPE,
                  .dimensions = {"MxNxK or MxN, such as 64x64", 2, 3, kMaxNumber},
                  .summary = "A warp's MxN, or a warpgroup's"},
    [KEY_CLUSTER] = {"cluster",
                     KIND_SHAPE,
                     &kClusterWords,
                     {"MxN, such as 2x1, or auto", 2, 3, kMaxNumber},
                     .summary = "Blocks along M x along N that share operands"},
    [KEY_STAGES] = {"stages", KIND_INTEGER, .summary = "K tiles in shared memory"},
    [KEY_ALIGN] = {"align", KIND_INTEGER,
                   .summary = "Elements that A's and B's rows are aligned to"},
    [KEY_THREAD_MAP] = {"thread_map", KIND_KEYWORD_PAIR, .keywords = &kThreadMapWords,
                        .summary = "Which thread loads what"},
    [KEY_RESIDUE] = {"residue", KIND_KEYWORD, .keywords = &kResidueWords,
                     .summary = "When the partial K tile is multiplied"},
    [KEY_STORE] = {"store", KIND_KEYWORD, .keywords = &kStoreWords, .summary = "How D is written"},
    [KEY_SWAP] = {"swap", KIND_KEYWORD, .keywords = &kFlagWords,
                  .summary = "Computes D's transpose from those of B and A"},
    [KEY_SCHEDULE] = {"schedule", KIND_KEYWORD, .keywords = &kScheduleWords,
                      .summary = "Whether the warpgroups share a tile or take turns"},
    [KEY_SPLIT_K] = {"split_k", KIND_INTEGER, .keywords = &kSplitWords,
                     .summary = "Divides K among blocks"},
    [KEY_REDUCE] = {"reduce", KIND_KEYWORD, .keywords = &kReduceWords,
                    .summary = "Where the splits are added"},
    [KEY_REPACK] = {"repack", KIND_KEYWORD, .keywords = &kFlagWords,
                    .summary = "Copies an unaligned A or B into the workspace"},
};

static bool read_pair(Diagnostics *diagnostics, const Node *node, const KernelKeyInfo *info,
                      int *part) {
  static const Vocabulary kOperands = {"key", {"a", "b"}, NULL};
  if (node->kind != NODE_MAP) {
    const bool ok = read_keyword(diagnostics, node, info->keywords, &part[0]);
    part[1] = part[0];
    return ok;
  }
  const Item *fields[2];
  bool ok = read_fields(diagnostics, node, info->name, &kOperands, fields);
  for (int i = 0; i < 2; ++i)
    if (fields[i])
      ok &= read_keyword(diagnostics, fields[i]->value, info->keywords, &part[i]);
  return ok;
}

bool setting_read(Diagnostics *diagnostics, const Node *node, KernelKey key, Setting *setting) {
  const KernelKeyInfo *info = &kKernelKeys[key];
  *setting = setting_of_one(kPartOmitted);
  setting->location = node->location;
  if (info->kind == KIND_KEYWORD)
    return read_keyword(diagnostics, node, info->keywords, &setting->part[0]);
  if (info->kind == KIND_KEYWORD_PAIR)
    return read_pair(diagnostics, node, info, setting->part);
  if (info->keywords && node->kind == NODE_SCALAR && isalpha((unsigned char)*node->text))
    return read_keyword(diagnostics, node, info->keywords, &setting->part[2]);

  long long numbers[3] = {kPartOmitted, kPartOmitted, kPartOmitted};
  const bool ok = info->kind == KIND_INTEGER
                      ? read_integer(diagnostics, node, info->name, kMaxNumber, numbers)
                      : read_dimensions(diagnostics, node, info->name, &info->dimensions, numbers);
  for (int i = 0; ok && i < 3; ++i)
    setting->part[i] = (int)numbers[i];
  return ok;
}

const char *setting_format(Arena *arena, KernelKey key, const Setting *setting) {
  const KernelKeyInfo *info = &kKernelKeys[key];
  const int *part = setting->part;
  if (info->kind == KIND_KEYWORD)
    return vocabulary_word(arena, info->keywords, part[0]);
  if (info->kind != KIND_KEYWORD_PAIR && setting_word(setting) != kPartOmitted)
    return vocabulary_word(arena, info->keywords, setting_word(setting));
  if (info->kind == KIND_INTEGER)
    return arena_format(arena, "%d", part[0]);
  if (info->kind == KIND_SHAPE)
    return part[2] == kPartOmitted ? arena_format(arena, "%dx%d", part[0], part[1])
                                   : arena_format(arena, "%dx%dx%d", part[0], part[1], part[2]);
  Text pair;
  text_open(&pair);
  fputc('{', pair.stream);
  for (int i = 0; i < 2; ++i)
    if (part[i] != kPartOmitted)
      fprintf(pair.stream, "%s%c: %s", i > 0 && part[0] != kPartOmitted ? ", " : "", 'a' + i,
              vocabulary_word(arena, info->keywords, part[i]));
  fputc('}', pair.stream);
  return text_close(&pair, arena);
}

const char *request_format(Arena *arena, const KernelRequest *request) {
  Text text;
  text_open(&text);
  fputc('{', text.stream);
  for (int key = 0, written = 0; key < KEY_COUNT; ++key)
    if (request->settings[key].given)
      fprintf(text.stream, "%s%s: %s", written++ ? ", " : "", kKernelKeys[key].name,
              setting_format(arena, key, &request->settings[key]));
  fputc('}', text.stream);
  return text_close(&text, arena);
}
