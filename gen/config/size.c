#include "config/size.h"

#include <string.h>

const char *size_format(Arena *arena, Size size) {
  return arena_format(
      arena, "%s%lldx%lldx%lld%s", size.least_m ? arena_format(arena, "%lld-", size.least_m) : "",
      size.m, size.n, size.k, size.batch == 1 ? "" : arena_format(arena, "x%lld", size.batch));
}

bool size_read(Diagnostics *diagnostics, const Node *node, Size *size) {
  static const Dimensions kDimensions = {
      .form = "MxNxK or MxNxKxBATCH", .least = 3, .most = 4, .limit = 1LL << 40};
  enum { M, N, K, BATCH };
  // A range such as 1-16x8x8 is read as two nodes: the number before the dash, and the size after
  // it.
  const size_t prefix = node->kind == NODE_SCALAR ? strspn(node->text, "0123456789_ ") : 0;
  const bool range = prefix > 0 && node->text[prefix] == '-';
  Node first = *node, rest = *node;
  long long least_m = 0;
  long long extents[kMaxDimensions] = {[BATCH] = 1};
  if (range) {
    first.text = arena_copy(diagnostics->arena, node->text, prefix);
    rest.text += prefix + 1;
  }
  if ((range && !read_integer(diagnostics, &first, "the least M", kDimensions.limit, &least_m)) ||
      !read_dimensions(diagnostics, &rest, "a size", &kDimensions, extents))
    return false;
  if (range && (least_m < 1 || least_m > extents[M])) {
    diagnose_error(diagnostics, node->location,
                   "a range of M runs upwards from at least 1, as in 1-16x4096x4096; not %lld-%lld",
                   least_m, extents[M]);
    return false;
  }
  *size = (Size){.m = extents[M],
                 .n = extents[N],
                 .k = extents[K],
                 .batch = extents[BATCH],
                 .least_m = least_m == extents[M] ? 0 : least_m};
  size->text = size_format(diagnostics->arena, *size);
  return true;
}
