#!/bin/sh
# install_page.sh PAGE MANUAL: copies a page of the manual, by its path from the project's root, into
# the folder MANUAL. A link to a file that is not installed there becomes that file's name.
set -eu
page=$1 manual=$2
folder=$(dirname "$page")

# Prints a sed command for each such link.
unlink_sources() {
    grep -o '\]([^):#]*' "$page" | cut -c 3- | sort -u | while read -r link; do
        [ ! -e "$manual/$folder/$link" ] || continue
        path=$(realpath -m -s --relative-to=. "$folder/$link")
        target="]($link\\(#[^)]*\\)\\{0,1\\})"
        printf '%s\n' "s|\\[\`*$path\`*$target|\`$path\` in the source tree|g" \
            "s|\\[\\([^][]*\\)$target|\\1 (\`$path\` in the source tree)|g"
    done
}

sed -e "$(unlink_sources)" "$page" >"$manual/$page"
