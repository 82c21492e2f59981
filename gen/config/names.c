#include "config/names.h"

#include <ctype.h>
#include <string.h>

#include "base/files.h"
#include "base/text.h"
#include "config/values.h"
#include "launcher/status.h"

static const char kKeywords[] =
    " _Alignas _Alignof _Atomic _BitInt _Bool _Complex _Generic _Imaginary _Noreturn "
    "_Static_assert _Thread_local alignas alignof and and_eq asm auto bitand bitor bool break case "
    "catch char char16_t char32_t char8_t class co_await co_return co_yield compl concept const "
    "const_cast consteval constexpr constinit continue decltype default delete do double "
    "dynamic_cast else enum explicit export extern false float for friend goto if inline int long "
    "mutable namespace new noexcept not not_eq nullptr operator or or_eq private protected public "
    "register reinterpret_cast requires restrict return short signed sizeof static static_assert "
    "static_cast struct switch template this thread_local throw true try typedef typeid typename "
    "typeof typeof_unqual union unsigned using virtual void volatile wchar_t while xor xor_eq ";

// Prefixes of names that the catalog's own source defines or includes.
static const char *const kTakenPrefixes[] = {"launcher_", "pthread_", "atomic_"};
static const char kTakenSymbols[] =
    " size_t ptrdiff_t int8_t int16_t int32_t int64_t uint8_t "
    "uint16_t uint32_t uint64_t intptr_t uintptr_t time_t va_list "
    "va_start va_end va_arg va_copy aligned_alloc quick_exit sched_yield clock_gettime ";

// What is wrong with a name, or null.
static const char *identifier_fault(Arena *arena, const char *name) {
  if (strlen(name) > kMaxNameBytes)
    return arena_format(arena, "is longer than %d characters", kMaxNameBytes);
  bool plain = *name && !isdigit((unsigned char)*name);
  for (const char *c = name; *c; ++c)
    plain = plain && (*c == '_' || (isascii(*c) && isalnum(*c)));
  if (!plain)
    return "is no C identifier: use ASCII letters, digits and `_`, with no digit first";
  return text_lists(arena, kKeywords, name) ? "is a C or C++ keyword" : NULL;
}

static const char *catalog_fault(Arena *arena, const char *name) {
  const char *fault = identifier_fault(arena, name);
  for (int i = 0; !fault && i < COUNT_OF(kTakenPrefixes); ++i)
    if (strncasecmp(arena_format(arena, "%s_", name), kTakenPrefixes[i],
                    strlen(kTakenPrefixes[i])) == 0)
      fault = arena_format(arena, "collides with the `%s` names that the catalog's source uses",
                           kTakenPrefixes[i]);
  return fault;
}

static bool report(Diagnostics *diagnostics, const Node *node, const char *what,
                   const char *fault) {
  if (fault)
    diagnose_error(diagnostics, node->location, "%s `%s` %s", what,
                   text_printable(diagnostics->arena, node->text), fault);
  return !fault;
}

bool name_check_catalog(Diagnostics *diagnostics, const Node *node) {
  if (node->kind != NODE_SCALAR) {
    diagnose_error(diagnostics, node->location, "`name` must be a C identifier, not %s",
                   node_describe(diagnostics->arena, node));
    return false;
  }
  return report(diagnostics, node, "the name", catalog_fault(diagnostics->arena, node->text));
}

void name_warn_of_header(Diagnostics *diagnostics, const char *name, Location location) {
  static const char kHeaders[] =
      " assert complex ctype cuda cuda_runtime endian errno features limits locale malloc math "
      "memory sched signal stddef stdint stdio stdlib string strings time unistd ";
  Arena *arena = diagnostics->arena;
  if (text_lists(arena, kHeaders, name))
    diagnose_warning(diagnostics, location,
                     arena_format(arena,
                                  "the catalog's %s.h will hide the system "
                                  "header of that name from programs that use it",
                                  name),
                     arena_format(arena, "name: %s_gemm", name));
}

json_t *name_symbols(Arena *arena, const char *catalog) {
#define STATUS_NAME(name, message) #name,
  static const char *const kConstants[] = {LAUNCHER_STATUSES(STATUS_NAME)};
  static const char *const kFunctions[] = {"prepare", "kernel", "kernels", "strerror"};
  json_t *symbols = json_object();
  for (int i = 0; i < COUNT_OF(kConstants); ++i)
    json_object_set_new(symbols,
                        arena_format(arena, "%s_%s", text_upper(arena, catalog), kConstants[i]),
                        json_string("the catalog"));
  for (int i = 0; i < COUNT_OF(kFunctions); ++i)
    json_object_set_new(symbols, arena_format(arena, "%s_%s", catalog, kFunctions[i]),
                        json_string("the catalog"));
  return symbols;
}

// Adds the symbols that an operation's name makes with these suffixes, unless one is taken.
static bool claim_symbols(Diagnostics *diagnostics, const Node *node, const char *catalog,
                          json_t *symbols, const char *const *suffixes, int count) {
  Arena scratch = {0};
  const char *fault = identifier_fault(&scratch, node->text);
  for (int i = 0; !fault && i < count; ++i) {
    const char *symbol = arena_format(&scratch, "%s_%s%s", catalog, node->text, suffixes[i]);
    const char *owner = json_string_value(json_object_get(symbols, symbol));
    if (text_lists(&scratch, kKeywords, symbol) || text_lists(&scratch, kTakenSymbols, symbol))
      owner = "C or C++";
    if (owner)
      fault = arena_format(&scratch, "collides with %s over the symbol `%s`", owner, symbol);
    else
      json_object_set_new(symbols, symbol, json_sprintf("operation `%s`", node->text));
  }
  const bool ok = report(diagnostics, node, "the operation name", fault);
  arena_free(&scratch);
  return ok;
}

bool name_check_operation(Diagnostics *diagnostics, const Node *node, const char *catalog,
                          json_t *symbols) {
  static const char *const kSuffixes[] = {"",        "_args", "_init",      "_with",
                                          "_select", "_why",  "_workspace", "_workspace_max"};
  return claim_symbols(diagnostics, node, catalog, symbols, kSuffixes, COUNT_OF(kSuffixes));
}

bool name_check_packing(Diagnostics *diagnostics, const Node *node, const char *catalog,
                        json_t *symbols) {
  static const char *const kSuffixes[] = {"_weights", "_weights_init", "_packed_bytes", "_pack"};
  return claim_symbols(diagnostics, node, catalog, symbols, kSuffixes, COUNT_OF(kSuffixes));
}

const char *const kTensorFieldPrefixes[3] = {"", "ld_", "stride_"};

const char *name_tensor_field_fault(Arena *arena, const char *name, int field) {
  static const char *const kFaults[] = {"is null or not aligned to its element size",
                                        "is shorter than a row (column, if it is column-major)",
                                        "is negative or makes batches of an output overlap"};
  return arena_format(arena, "%s%s %s", kTensorFieldPrefixes[field], name, kFaults[field]);
}

static const char *tensor_name_fault(Arena *arena, const char *name) {
  static const char kBuiltIn[] = " ACC ACC2 ALPHA BETA M N K BATCH A B B2 C D LDA LDB LDC LDD "
                                 "WORKSPACE WORKSPACE_BYTES NULL ";
  static const char kMacros[] =
      " errno stdin stdout stderr linux unix i386 complex imaginary "
      "noreturn math_errhandling sched_priority I EOF BUFSIZ NAN INFINITY ";
  const char *fault = identifier_fault(arena, name);
  const char *upper = text_upper(arena, name);
  if (fault)
    return fault;
  if (text_lists(arena, kBuiltIn, upper) || text_starts_with(upper, "LD_") ||
      text_starts_with(upper, "STRIDE_"))
    return "collides with a name that tilegen gives, in the arguments or in expressions";
  // Headers define too many macros to list, but all the rest have one of these forms.
  const bool like_macro = *name == '_' || (strcmp(name, upper) == 0 && strchr(name, '_'));
  return like_macro || text_lists(arena, kMacros, name) || text_lists(arena, kTakenSymbols, name)
             ? "could be one of C's macros or types; use another, in lower case"
             : NULL;
}

bool name_check_tensor(Diagnostics *diagnostics, const Node *node, const char *catalog,
                       json_t *symbols) {
  // Tensors of one name share their statuses across operations, so all have the same owner.
  static const char kOwner[] = "an input or output";
  Arena scratch = {0};
  const char *fault = tensor_name_fault(&scratch, node->text);
  for (int i = 0; !fault && i < COUNT_OF(kTensorFieldPrefixes); ++i) {
    const char *symbol =
        text_upper(&scratch, arena_format(&scratch, "%s_error_invalid_%s%s", catalog,
                                          kTensorFieldPrefixes[i], node->text));
    const char *owner = json_string_value(json_object_get(symbols, symbol));
    if (owner && strcmp(owner, kOwner) != 0)
      fault = arena_format(&scratch, "collides with %s over the symbol `%s`", owner, symbol);
    else
      json_object_set_new(symbols, symbol, json_string(kOwner));
  }
  const bool ok = report(diagnostics, node, "the name", fault);
  arena_free(&scratch);
  return ok;
}

const char *name_from_path(Arena *arena, const char *path) {
  static const char kPrefix[] = "gemm_";
  const char *file = path_file_name(path);
  const char *dot = strrchr(file, '.');
  const size_t length = dot && dot > file ? (size_t)(dot - file) : strlen(file);
  char *stem = arena_copy(arena, file, length < kMaxNameBytes ? length : kMaxNameBytes);
  for (char *c = stem; *c; ++c)
    if (!isascii(*c) || !isalnum(*c))
      *c = '_';
  if (!catalog_fault(arena, stem))
    return stem;
  return arena_format(arena, "%s%.*s", kPrefix, kMaxNameBytes - (int)strlen(kPrefix), stem);
}
