// The keys of a kernel entry. One table drives reading, sweeping, suggesting and printing them.
#ifndef CONFIG_KERNEL_KEYS_H
#define CONFIG_KERNEL_KEYS_H

#include "config/values.h"
#include "hw/arch.h"

typedef enum {
  KEY_ARCH,
  KEY_MMA,
  KEY_TILE,
  KEY_WARP,
  KEY_CLUSTER,
  KEY_STAGES,
  KEY_ALIGN,
  KEY_THREAD_MAP,
  KEY_RESIDUE,
  KEY_STORE,
  KEY_SWAP,
  KEY_SCHEDULE,
  KEY_SPLIT_K,
  KEY_REDUCE,
  KEY_REPACK,
  KEY_COUNT
} KernelKey;

// The keywords of `arch` are the ArchIds, and then these.
enum { kArchWordNative = ARCH_COUNT, kArchWordAll };

// From the slowest to the fastest, on large products.
typedef enum { MMA_SLICED, MMA_SIMT, MMA_VOLTA, MMA_MMA_SYNC, MMA_WGMMA, MMA_COUNT } MmaId;
typedef enum {
  MAP_STRIPMINED,
  MAP_THREAD_CONTIGUOUS,
  MAP_THREAD_STRIDED,
  MAP_WARP_RAKED,
  MAP_WARP_STRIPED,
  MAP_THREAD_TILE_2D,
  MAP_TRANSPOSED_SIMT,
  MAP_TRANSPOSED_WARP,
  MAP_TRANSPOSED_TILE_2D,
  MAP_COUNT
} ThreadMapId;
typedef enum { RESIDUE_PROLOGUE, RESIDUE_LOOP } Residue;
typedef enum { STORE_DIRECT, STORE_STAGED, STORE_TMA, STORE_AUTO } Store;
typedef enum { SCHEDULE_COOPERATIVE, SCHEDULE_PING_PONG } ConsumerSchedule;
typedef enum { CLUSTER_AUTO } ClusterWord;
typedef enum { SPLIT_AUTO, SPLIT_STREAM } SplitWord;
typedef enum { REDUCE_WORKSPACE, REDUCE_CLUSTER } Reduce;

typedef enum {
  KIND_KEYWORD,
  KIND_KEYWORD_PAIR, // one for A and one for B
  KIND_INTEGER,
  KIND_SHAPE,
} KeyKind;

typedef struct {
  const char *name;
  KeyKind kind;
  const Vocabulary *keywords; // for an integer or a shape, those that may stand in its place
  Dimensions dimensions;
  const char *summary; // for the JSON Schema, which editors show
} KernelKeyInfo;

extern const KernelKeyInfo kKernelKeys[KEY_COUNT];
extern const Vocabulary kOperandPairKeys; // of a KIND_KEYWORD_PAIR that is written as a mapping

// The largest number in a setting. It only keeps the planner's arithmetic from overflowing; the
// planner states the real bounds, with advice.
enum { kMaxNumber = 1000000 };
enum { kSettingParts = 3, kWordPart = 2, kPartOmitted = -1 };

// One key's value. Its parts are a keyword's index, an integer, a shape's extents, or A's and B's
// keywords. A keyword that stands in the place of numbers, such as `auto`, is in part kWordPart,
// and the other parts are then omitted.
typedef struct {
  bool given;
  int part[kSettingParts];
  Location location;
} Setting;

typedef struct KernelSource KernelSource;

// What was asked of one kernel. The planner needs only the architecture to be given.
typedef struct {
  Setting settings[KEY_COUNT];
  KernelSource *source; // the user's own file for the kernel, or null
} KernelRequest;

static inline Setting setting_of(int first, int second, int third) {
  return (Setting){.given = true, .part = {first, second, third}};
}

static inline Setting setting_of_one(int value) {
  return setting_of(value, kPartOmitted, kPartOmitted);
}

// For a keyword in the place of numbers.
static inline Setting setting_of_word(int index) {
  return setting_of(kPartOmitted, kPartOmitted, index);
}
// That keyword's index, or kPartOmitted if the setting holds numbers.
static inline int setting_word(const Setting *setting) {
  return setting->given && setting->part[0] == kPartOmitted ? setting->part[kWordPart]
                                                            : kPartOmitted;
}

static inline int request_get(const KernelRequest *request, KernelKey key, int otherwise) {
  return request->settings[key].given ? request->settings[key].part[0] : otherwise;
}

bool setting_read(Diagnostics *diagnostics, const Node *node, KernelKey key, Setting *setting);

// As canonical YAML.
const char *setting_format(Arena *arena, KernelKey key, const Setting *setting);
// The given settings as "{key: value, ...}".
const char *request_format(Arena *arena, const KernelRequest *request);

#endif
