#!/bin/sh
# Checks that no includes form a circle in gen/ and runtime/, among modules or among folders.
# A module is a .c file and the header of the same name.
# shellcheck source=tests/scripts/common.sh
. tests/scripts/common.sh

# includes ROOT: prints "FILE HEADER" for each header of the project that a file includes.
includes() (
    cd "$1" || exit
    grep -r --include='*.[ch]' '^#include "' gen runtime | sed 's/:#include "/ /; s/".*//' |
        while read -r file header; do
            # runtime/catalog is copied into one folder with runtime/launcher.
            for folder in "${file%/*}" gen runtime runtime/launcher; do
                if [ -f "$folder/$header" ]; then
                    echo "$file $folder/$header"
                    break
                fi
            done
        done
)

# tsort fails on a circle and names its members. It accepts a pair of equal names.
sort_modules() { includes "$1" | sed -E 's/\.[ch]( |$)/\1/g' | tsort; }
sort_folders() { includes "$1" | sed -E 's,/[^/ ]*( |$),\1,g' | tsort; }

expect 'no circle of modules' 0 '^runtime/launcher/call$' sort_modules "$project"
expect 'no circle of folders' 0 '^gen/base$' sort_folders "$project"

mkdir -p planted/gen/x planted/gen/y planted/runtime
touch planted/gen/x/a.h planted/gen/y/b.h
echo '#include "y/b.h"' >planted/gen/x/a.c
echo '#include "x/a.h"' >planted/gen/y/b.c
expect 'a planted circle of modules is found' 1 'gen/y/b$' sort_modules planted
expect 'a planted circle of folders is found' 1 'gen/y$' sort_folders planted

finish
