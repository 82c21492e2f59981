// The two passes that an expanded kernel goes through.
#include "emit/prune.h"
#include "emit/wrap.h"
#include "support.h"

typedef struct {
  const char *before, *after;
} Change;

static const Change kPruned[] = {
    {"@if_used f\nint f();\n@end\nf();\n", "int f();\nf();\n"},
    {"a\n\n@if_used f\nint f();\n@end\n\nb\n", "a\n\nb\n"},
    {"@if_used f\nint f();\n@end\nff(); f_(); // f\n", "ff(); f_(); // f\n"},
    // Only what stays keeps another definition, whatever their order.
    {"@if_used f\nf;\n@end\n@if_used g\ng: f;\n@end\n", ""},
    {"@if_used f\nf;\n@end\n@if_used g\ng: f;\n@end\ng;\n", "f;\ng: f;\ng;\n"},
    {"@if_used f\nf;\n@end\n@if_used f\nf;\n@end\n", ""},
    {"@if_used S\nS {\n@if_used f\nf;\n@end\n}\n@end\nS;\n", "S {\n}\nS;\n"},
    {"@if_used S\nS {\n@if_used f\nf;\n@end\n}\n@end\nf;\n", "f;\n"},
    {"@if_used S::f\nf;\n@end\nT::f;\n", "T::f;\n"},
    {"@if_used ::f\nf;\n@end\nT::f;\n", "f;\nT::f;\n"},
    // A user's template may have its marks wrong.
    {"@end\n@if_used \nx\n@end\n@if_used f\ny", "@end\n"}};

START_TEST(unused_definitions_are_dropped) {
  ck_assert_str_eq(prune_unused(&arena, kPruned[_i].before), kPruned[_i].after);
}

#define WORD "abcdefghijklmnopqrstuvwxyz0123456789abcd" // 40 columns

static const Change kWrapped[] = {
    {"  f(" WORD ", " WORD ");\n", "  f(" WORD ", " WORD ");\n"},
    {"  f(" WORD ", g(" WORD ", " WORD "));\n", "  f(" WORD ",\n      g(" WORD ", " WORD "));\n"},
    {"  f(" WORD ", " WORD "); // " WORD "\n", "  // " WORD "\n  f(" WORD ", " WORD ");\n"},
    {"  // " WORD " " WORD " " WORD "\n", "  // " WORD " " WORD "\n  // " WORD "\n"},
    {"// " WORD " " WORD " " WORD "\n// more\n//\n// next\n",
     "// " WORD " " WORD "\n// " WORD " more\n//\n// next\n"},
    {"//   key: " WORD " " WORD " " WORD "\n", "//   key: " WORD " " WORD "\n//     " WORD "\n"},
    {"  \"" WORD " " WORD " " WORD "\"\n", "  \"" WORD " " WORD " \"\n  \"" WORD "\"\n"},
    {"#define A " WORD " " WORD " " WORD "\n", "#define A " WORD " " WORD " " WORD "\n"},
    {"  " WORD WORD WORD "\n", "  " WORD WORD WORD "\n"},
    {"// " WORD WORD WORD "\n", "// " WORD WORD WORD "\n"}};

START_TEST(long_lines_are_broken) {
  ck_assert_str_eq(wrap_lines(&arena, kWrapped[_i].before), kWrapped[_i].after);
}

void add_tidy_tests(TCase *tests) {
  ADD_TABLE_TEST(tests, unused_definitions_are_dropped, kPruned);
  ADD_TABLE_TEST(tests, long_lines_are_broken, kWrapped);
}
