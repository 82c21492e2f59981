#!/bin/sh
# Follows docs/tutorial.md from top to bottom, as a reader would. Needs CUDA_HOME.
#
# The language of each code block says what to do with it:
#   yaml, c    the contents of mlp.yaml or main.c
#   diff       an edit to one of those two
#   console    commands after "$ ", each followed by lines that it prints
#   sh         installing, which install_test.sh covers, or commands that need a GPU
# shellcheck source=tests/scripts/common.sh
. tests/scripts/common.sh

PATH=$CUDA_HOME/bin:$PATH
unset MAKEFLAGS

# Writes the blocks to blocks/NUMBER.LANGUAGE, with a file for each command of a console block.
mkdir blocks
awk '/^```/ { language = substr($0, 4); ++number; next }
     language == "console" && /^\$ / { ++number }
     language { print >sprintf("blocks/%03d.%s", number, language) }' "$project/docs/tutorial.md"

# edit BLOCK
edit() {
    old=$(sed -n 's/^[ -]//p' "$1")
    new=$(sed -n 's/^[ +]//p' "$1")
    for file in mlp.yaml main.c; do
        text=$(cat "$file")
        case $text in
        *"$old"*)
            printf '%s\n' "${text%%"$old"*}$new${text#*"$old"}" >"$file"
            return 0
            ;;
        esac
    done
    echo "neither file has: $old"
    return 1
}

# Without a GPU, the same main.c and catalog run on the CPU model.
run_app() {
    if has_gpu; then
        ./app
        return
    fi
    rm -rf model && mkdir model
    for kernel in out/mlp/kernels/*.cu; do
        model_compile "$kernel" "model/${kernel##*/}.o" || return
    done
    model_link -Iout/mlp main.c out/mlp/src/catalog.c model/*.o -o model/app && model/app
}

# replay BLOCK: its command must fail only if the page shows an error, and print the quoted lines
# in their order.
replay() {
    command=$(sed -n '1s/^\$ //p' "$1")
    [ "$command" != ./app ] || command=run_app
    eval "$command" >printed 2>&1
    ended=$?
    quotes_error=$(grep -c -m 1 ': error: ' "$1")
    if [ "$ended" -ne "$quotes_error" ]; then
        echo "it ended with status $ended" && cat printed
        return 1
    fi
    awk 'NR == FNR { if (FNR > 1 && $0 != "...") quoted[++count] = $0; next }
         found < count && $0 == quoted[found + 1] { ++found }
         END { if (found < count) print "the page has: " quoted[found + 1]; exit found < count }' \
        "$1" printed || { cat printed && return 1; }
}

# Status 3 shows that the options and the config were accepted, and only the GPU was missing.
check_gpu_commands() {
    sed -n 's/^tilegen //p' "$1" >commands
    while read -r arguments; do
        # shellcheck disable=SC2086 # the words of a command line
        expect "tilegen $arguments lacks only a GPU" 3 '' env CUDA_VISIBLE_DEVICES= "$program" $arguments
    done <commands
}

for block in blocks/*; do
    case $block in
    *.yaml) cp "$block" mlp.yaml ;;
    *.c) cp "$block" main.c ;;
    *.diff) expect "the edit '$(grep -m 1 '^+' "$block")' applies" 0 '' edit "$block" ;;
    *.console) expect "$(head -n 1 "$block")" 0 '' replay "$block" ;;
    *.sh) check_gpu_commands "$block" ;;
    esac
done

for file in mlp.yaml main.c; do
    expect "the page ends with the example's $file" 0 '' diff "$project/examples/tutorial/$file" "$file"
done
expect "the thread map's picture is tilegen's" 0 '' cmp "$project/docs/tutorial-map.svg" map.svg
finish
