#!/bin/sh
# Prints a C file that holds, as kBuiltinTemplates, every file that tilegen writes or compiles when
# it runs. Run it from the project's root.
set -eu
paths=$(find templates runtime simulator reference -type f ! -name '.*' ! -name '*.pyc' | LC_ALL=C sort)

echo '#include "template/template.h"'
number=0
for path in $paths; do
  # Bytes rather than a string literal, whose length C only guarantees up to 4095.
  echo "static const char kText${number}[] = {"
  od -An -v -td1 "$path" | sed 's/[0-9][0-9]*/&,/g'
  echo '0};'
  number=$((number + 1))
done

echo 'const TemplateFile kBuiltinTemplates[] = {'
number=0
for path in $paths; do
  # These are the names by which `--templates DIR` replaces a file.
  name=${path#templates/}
  echo "  {\"${name#runtime/}\", kText$number},"
  number=$((number + 1))
done
echo '  {0, 0}};'
