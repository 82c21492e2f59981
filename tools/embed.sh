#!/bin/sh
# Prints a C file that holds every file under the given folder as kBuiltinTemplates.
set -eu
cd "$1"
paths=$(find . -type f ! -name '.*' | sed 's|^\./||' | LC_ALL=C sort)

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
  echo "  {\"$path\", kText$number},"
  number=$((number + 1))
done
echo '  {0, 0}};'
