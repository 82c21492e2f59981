// YAML as a tree of located nodes, with aliases and `<<` merges resolved.
#ifndef CONFIG_YAML_TREE_H
#define CONFIG_YAML_TREE_H

#include "base/diagnostics.h"

enum {
  kMaxConfigBytes = 2 << 20,
  kMaxYamlDepth = 32,
  kMaxYamlNodes = 500000,   // with every alias expanded
  kScalarBytesPerNode = 64, // a long scalar counts as one more node for each so many bytes
};

extern const char kByteOrderMark[]; // in UTF-8

static inline bool utf8_is_continuation(char byte) { return (byte & 0xC0) == 0x80; }

typedef enum { NODE_NULL, NODE_SCALAR, NODE_LIST, NODE_MAP } NodeKind;

typedef struct Node Node;

typedef struct {
  const Node *key; // null in a list
  const Node *value;
  const Node *written_in; // the map that spells this pair out, which differs if it was merged in
} Item;

struct Node {
  NodeKind kind;
  Location location;
  const char *text; // of a scalar, untyped: `64` and "64" are the same
  Item *items;      // a map's own pairs come before the merged ones
  int count;
  bool in_flow;         // a plain scalar within braces, where a comma ends it
  const char *document; // the file's bytes, which only last as long as its caller keeps them
  size_t document_bytes;
};

// The root of the file's one document, or null after an error. Nodes live in the diagnostics'
// arena.
const Node *yaml_tree_parse(const char *bytes, size_t length, Diagnostics *diagnostics);
// The line and column of byte `offset` of a scalar's text, allowing for its quotes and line breaks.
Location node_locate(const Node *node, size_t offset);

#endif
