#include "config/kernel_keys.h"

#include <ctype.h>

#include "base/text.h"

// A compute capability that has no architecture of its own spells the one that serves it.
static const Vocabulary kArchWords = {
    .noun = "arch",
    .words = {[ARCH_SM70] = "sm_70|70|compute_70|sm_72|72|compute_72",
              [ARCH_SM75] = "sm_75|75|compute_75",
              [ARCH_SM80] = "sm_80|80|compute_80",
              [ARCH_SM86] = "sm_86|86|compute_86|sm_87|87|compute_87|sm_88|88|compute_88",
              [ARCH_SM89] = "sm_89|89|compute_89",
              [ARCH_SM90A] = "sm_90a|sm_90|90a|90|compute_90a|compute_90",
              [ARCH_SM100] = ("sm_100|100|compute_100|sm_100a|100a|compute_100a|sm_100f|"
                              "sm_101|101|compute_101|sm_101a|sm_101f|"
                              "sm_103|103|compute_103|sm_103a|103a|compute_103a|sm_103f|"
                              "sm_110|110|compute_110|sm_110a|110a|compute_110a|sm_110f"),
              [ARCH_SM120] = ("sm_120|120|compute_120|sm_120a|120a|compute_120a|sm_120f|"
                              "sm_121|121|compute_121|sm_121a|121a|compute_121a|sm_121f"),
              [kArchWordNative] = "native",
              [kArchWordAll] = "all"},
    .reserved = "sm_50|sm_52|sm_53|sm_60|sm_61|sm_62"};
static const Vocabulary kMmaWords = {.noun = "mma",
                                     .words = {[MMA_SLICED] = "sliced",
                                               [MMA_SIMT] = "simt",
                                               [MMA_VOLTA] = "volta",
                                               [MMA_MMA_SYNC] = "mma_sync",
                                               [MMA_WGMMA] = "wgmma"}};
static const Vocabulary kThreadMapWords = {
    .noun = "thread map",
    .words = {[MAP_STRIPMINED] = "stripmined",
              [MAP_THREAD_CONTIGUOUS] = "thread_contiguous",
              [MAP_THREAD_STRIDED] = "thread_strided",
              [MAP_WARP_RAKED] = "warp_raked",
              [MAP_WARP_STRIPED] = "warp_striped",
              [MAP_THREAD_TILE_2D] = "thread_tile_2d",
              [MAP_TRANSPOSED_SIMT] = "transposed_simt",
              [MAP_TRANSPOSED_WARP] = "transposed_warp",
              [MAP_TRANSPOSED_TILE_2D] = "transposed_tile_2d"}};
static const Vocabulary kResidueWords = {
    .noun = "residue", .words = {[RESIDUE_PROLOGUE] = "prologue", [RESIDUE_LOOP] = "loop"}};
static const Vocabulary kStoreWords = {.noun = "store",
                                       .words = {[STORE_DIRECT] = "direct",
                                                 [STORE_STAGED] = "staged",
                                                 [STORE_TMA] = "tma",
                                                 [STORE_AUTO] = "auto"}};
static const Vocabulary kScheduleWords = {
    .noun = "schedule",
    .words = {[SCHEDULE_COOPERATIVE] = "cooperative", [SCHEDULE_PING_PONG] = "ping_pong"}};
static const Vocabulary kClusterWords = {.noun = "cluster", .words = {[CLUSTER_AUTO] = "auto"}};
static const Vocabulary kSplitWords = {
    .noun = "split_k", .words = {[SPLIT_AUTO] = "auto", [SPLIT_STREAM] = "stream|stream_k"}};
static const Vocabulary kReduceWords = {
    .noun = "reduce", .words = {[REDUCE_WORKSPACE] = "workspace", [REDUCE_CLUSTER] = "cluster"}};

const Vocabulary kOperandPairKeys = {.noun = "key", .words = {"a", "b"}};

const KernelKeyInfo kKernelKeys[KEY_COUNT] = {
    [KEY_ARCH] = {.name = "arch",
                  .kind = KIND_KEYWORD,
                  .keywords = &kArchWords,
                  .summary = "The architectures to build for; native means this machine's cards"},
    [KEY_MMA] = {.name = "mma",
                 .kind = KIND_KEYWORD,
                 .keywords = &kMmaWords,
                 .summary = "The back end"},
    [KEY_TILE] = {.name = "tile",
                  .kind = KIND_SHAPE,
                  .dimensions = {.form = "MxNxK, such as 128x256x64",
                                 .least = 3,
                                 .most = 3,
                                 .limit = kMaxNumber},
                  .summary = "A block's MxNxK"},
    [KEY_WARP] = {.name = "warp",
                  .kind = KIND_SHAPE,
                  .dimensions = {.form = "MxNxK or MxN, such as 64x64",
                                 .least = 2,
                                 .most = 3,
                                 .limit = kMaxNumber},
                  .summary = "A warp's MxN or MxNxK, or a warpgroup's MxN"},
    [KEY_CLUSTER] = {.name = "cluster",
                     .kind = KIND_SHAPE,
                     .keywords = &kClusterWords,
                     .dimensions = {.form = "MxN, such as 2x1, or auto",
                                    .least = 2,
                                    .most = 3,
                                    .limit = kMaxNumber},
                     .summary = "Blocks along M x along N that share operands"},
    [KEY_STAGES] = {.name = "stages", .kind = KIND_INTEGER, .summary = "K tiles in shared memory"},
    [KEY_ALIGN] = {.name = "align",
                   .kind = KIND_INTEGER,
                   .summary = "Elements that A's and B's rows are aligned to"},
    [KEY_THREAD_MAP] = {.name = "thread_map",
                        .kind = KIND_KEYWORD_PAIR,
                        .keywords = &kThreadMapWords,
                        .summary = "Which thread loads what"},
    [KEY_RESIDUE] = {.name = "residue",
                     .kind = KIND_KEYWORD,
                     .keywords = &kResidueWords,
                     .summary = "When the partial K tile is multiplied"},
    [KEY_STORE] = {.name = "store",
                   .kind = KIND_KEYWORD,
                   .keywords = &kStoreWords,
                   .summary = "How D is written"},
    [KEY_SWAP] = {.name = "swap",
                  .kind = KIND_KEYWORD,
                  .keywords = &kFlagWords,
                  .summary = "Computes D's transpose from those of B and A"},
    [KEY_SCHEDULE] = {.name = "schedule",
                      .kind = KIND_KEYWORD,
                      .keywords = &kScheduleWords,
                      .summary = "Whether the warpgroups share a tile or take turns"},
    [KEY_SPLIT_K] = {.name = "split_k",
                     .kind = KIND_INTEGER,
                     .keywords = &kSplitWords,
                     .summary = "Divides K among blocks"},
    [KEY_REDUCE] = {.name = "reduce",
                    .kind = KIND_KEYWORD,
                    .keywords = &kReduceWords,
                    .summary = "Where the splits are added"},
    [KEY_REPACK] = {.name = "repack",
                    .kind = KIND_KEYWORD,
                    .keywords = &kFlagWords,
                    .summary = "Copies an A or B that it cannot read in place into the workspace"},
};

static bool read_pair(Diagnostics *diagnostics, const Node *node, const KernelKeyInfo *info,
                      int *part) {
  if (node->kind != NODE_MAP) {
    const bool ok = read_keyword(diagnostics, node, info->keywords, &part[0]);
    part[1] = part[0];
    return ok;
  }
  const Item *fields[2];
  bool ok = read_fields(diagnostics, node, info->name, &kOperandPairKeys, fields);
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
    return read_keyword(diagnostics, node, info->keywords, &setting->part[kWordPart]);

  long long numbers[kSettingParts] = {kPartOmitted, kPartOmitted, kPartOmitted};
  const bool ok = info->kind == KIND_INTEGER
                      ? read_integer(diagnostics, node, info->name, kMaxNumber, numbers)
                      : read_dimensions(diagnostics, node, info->name, &info->dimensions, numbers);
  for (int i = 0; ok && i < kSettingParts; ++i)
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
  const char *separator = "";
  for (int key = 0; key < KEY_COUNT; ++key) {
    if (!request->settings[key].given)
      continue;
    fprintf(text.stream, "%s%s: %s", separator, kKernelKeys[key].name,
            setting_format(arena, key, &request->settings[key]));
    separator = ", ";
  }
  fputc('}', text.stream);
  return text_close(&text, arena);
}
