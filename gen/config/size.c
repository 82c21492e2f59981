#include "config/size.h"

#include <string.h>

const char *size_format(Arena *arena, Size size) {
  return arena_format(
      arena, "%s%lldx%lldx%lld%s", size.least_m ? arena_format(arena, "%lld-", size.least_m) : "",
      size.m, size.n, size.k, size.batch == 1 ? "" : arena_format(arena, "x%lld", size.batch));
}

bool size_read(Diagnostics *diagnostics, const Node *node, Size *size) {
  static const Dimensions kDimensions = {"MxNxK or MxNxKxBATCH", 3, 4, 1LL << 40};
  const size_t prefix = node->kind == NODE_SCALAR ? strspn(node->text, "0123456789_ ") : 0;
  const bool range = prefix > 0 && node->text[prefix] == '-';
  Node first = *node, rest = *node;
  long long least_m = 0, x[kMaxDimensions] = {0, 0, 0, 1};
  if (range) {
    first.text = arena_copy(diagnostics->arena, node->text, prefix);
    rest.text += prefix + 1;
  }
  if ((range && !read_integer(diagnostics, &first, "the least M", kDimensions.limit, &least_m)) ||
      !read_dimensions(diagnostics, &rest, "a size", &kDimensions, x))
    return false;
  if (range && (least_m < 1 || least_m > x[0])) {
    diagnose_error(diagnostics, node->location,
                   "a range of M runs upwards from at least 1, as in 1-16x4096x4096; not %lld-%lld",
                   least_m, x[0]);
    return false;
  }
  *size = (Size){x[0], x[1], x[2], x[3], NULL, least_m == x[0] ? 0 : least_m};
  size->text = size_format(diagnostics->arena, *size);
  return true;
}
