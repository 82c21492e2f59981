#!/bin/sh
# What the commands do to the files that they find: links, modes, pipes, and runs that are cut short.
# tests/emit/output_test.c has the rest of how `generate` updates a folder.
# shellcheck source=tests/scripts/common.sh
. tests/scripts/common.sh
umask 022

# config FILE NAME KERNELS [KEYS]
config() {
    echo "{name: $2, operations: {op: {a: &x {type: f32, layout: row}, b: *x, kernels: [$3], ${4:-}}}}" >"$1"
}
# shows NAME PATTERN: the last command's output also has this line.
shows() {
    cp output shown
    expect "$1" 0 "$2" cat shown
}
config a.yaml net '{tile: 8x8x2}'
config b.yaml net '{tile: 16x8x2}'
config c.yaml net '{tile: 8x16x2}'
config renamed.yaml other '{tile: 8x8x2}'
for name in a b c; do tilegen generate $name.yaml -o clean_$name >/dev/null; done

# write_with COMMAND PATH
write_with() {
    case $1 in
    merge) tilegen merge a.yaml -o "$2" ;;
    map) tilegen map stripmined --shape 8x8 --threads 32 --svg "$2" ;;
    esac
}
for command in merge map; do
    mkdir -p $command/real
    ln -s real/file $command/link
    expect "$command writes through a link to no file yet" 0 '' write_with $command $command/link
    expect 'which gets the mode of the umask' 0 '^644$' stat -c %a $command/real/file
    chmod 600 $command/real/file
    expect "$command writes through a link to a file" 0 '' write_with $command $command/link
    expect 'the link stays' 0 '' test -L $command/link
    expect 'and so does the mode' 0 '^600$' stat -L -c %a $command/link
    if chown 12345:12345 $command/real/file 2>/dev/null; then
        write_with $command $command/real/file >/dev/null
        expect 'and the owner' 0 '^12345:12345$' stat -c %u:%g $command/real/file
    else
        skip "$command keeps the owner: only root can give a file away"
    fi
    cp $command/real/file before
    (trap '' XFSZ && ulimit -f 0 && write_with $command $command/link) >/dev/null 2>&1
    expect 'a full disk leaves the old file whole' 0 '' cmp before $command/real/file
    expect 'and nothing beside it' 0 '^file$' sh -c "ls -A $command/real | xargs"
    expect "$command refuses a folder" 1 'not a regular file' write_with $command $command/real
done
mkfifo pipe
expect 'merge refuses a named pipe' 1 'not a regular file' timeout 5 "$program" merge a.yaml -o pipe
expect 'so does tune' 1 'not a regular file' timeout 5 "$program" tune a.yaml --size 8x8x8 -o pipe
timeout 5 cat pipe >piped.svg &
expect 'a picture may go into one' 0 '' write_with map pipe
wait
expect 'and arrives' 0 '</svg>' cat piped.svg

config few.yaml net default 'sizes: [8x8x8, 1-16x8x8]'
config more.yaml net default 'sizes: [16x8x8, 8x8x8x1]'
config last.yaml net default 'sizes: [8x8x8x2]'
sizes() { sed -n 's/^ *- \([0-9]\)/\1/p' "$1" | xargs; }
tilegen merge few.yaml more.yaml -o sizes.yaml >/dev/null
expect 'merge writes the union of the sizes' 0 '^8x8x8 1-16x8x8 16x8x8$' sizes sizes.yaml
tilegen merge last.yaml -o sizes.yaml >/dev/null
expect "and keeps its output's" 0 '^8x8x8x2 8x8x8 1-16x8x8 16x8x8$' sizes sizes.yaml

cp clean_a/kernels/*.cu mine.cu
config mine.yaml net '{source: mine.cu}'
mkdir -p deep/er
ln -s deep/er/tuned.yaml tuned.yaml
tilegen merge mine.yaml -o tuned.yaml >/dev/null
expect 'a source is found from a config that was written through a link' 0 '' tilegen check deep/er/tuned.yaml
expect 'and from the link' 0 '' tilegen check tuned.yaml

cp -r clean_a kept
mv kept/kernels.mk linked.mk
ln -s ../linked.mk kept/kernels.mk
chmod 600 kept/manifest.json
expect 'generate updates a folder' 0 ' 1 removed' tilegen generate b.yaml -o kept
cp output first
expect 'with no warning for a changed kernel' 1 '' grep warning first
expect 'it writes through a link' 0 '' cmp linked.mk clean_b/kernels.mk
expect 'and keeps a mode' 0 '^600$' stat -c %a kept/manifest.json
for file in Makefile manifest.json; do
    rm -rf piped && cp -r clean_a piped && rm piped/$file && mkfifo piped/$file
    expect "it refuses a named pipe as $file" 1 'not a regular file' timeout 5 "$program" generate b.yaml -o piped
done

mkdir outside
cp mine.cu outside/old.cu
cp mine.cu outside/new0
echo 'an object' >"outside/$(basename clean_a/kernels/*.cu .cu).o"
cp -r outside outside_before
cp -r clean_a linked
for link in .tilegen-staging through build; do ln -s ../outside linked/$link; done
ln -s ../outside/old.cu linked/.tilegen-journal
ln -s ../outside/old.cu linked/.kernels.mk.tilegen-new
sed -i 's,"files": \[,&"through/old.cu"\,,' linked/manifest.json
expect 'a folder with links to another is updated' 0 '^  through/old.cu$' tilegen generate b.yaml -o linked
expect 'and nothing in the other changes' 0 '' diff -r outside_before outside

mkdir far split
ln -s ../far split/kernels
# mounted COMMAND...: for this command alone, the folder `far` is another file system.
mounted() { unshare --map-root-user --mount sh -c 'mount -t tmpfs none far && "$@"' sh "$@"; }
if mounted true 2>/dev/null; then
    # shellcheck disable=SC2016 # the inner shell expands it
    expect 'kernels/ may lie on another file system' 0 '' \
        mounted sh -c '"$0" generate a.yaml -o split && diff -r clean_a split' "$program"
else
    skip 'kernels/ on another file system: it needs a mount namespace'
fi
tilegen generate a.yaml -o split >/dev/null
expect 'an unused kernel behind that link is left, and named' 0 '^  kernels/net_op_.*_8x8x2_' \
    tilegen generate b.yaml -o split

cp -r clean_a shared
mkdir shared/build
touch shared/libnet.a shared/libnet.so shared/libmine.a "shared/build/$(basename clean_a/kernels/*.cu .cu).o"
expect 'a second catalog in a folder gets a warning' 0 'warning: .other. replaces the catalog .net.' \
    tilegen generate renamed.yaml -o shared
for file in net.h libnet.so 'kernels/net_op_.*cu'; do shows "which names $file" "^  $file$"; done
expect "the old libraries and objects go, and the user's stay" 0 '^shared/libmine.a$' \
    sh -c 'find shared -name "lib*" -o -name "*.o" | xargs'
tilegen generate a.yaml -o package --python >/dev/null
expect 'leaving out --python gets a warning' 0 'warning: without --python' tilegen generate a.yaml -o package
shows 'which names the files' '^  __init__.py$'

# killed_at CALL NUMBER COMMAND...: kill -9, as the command starts this system call for that time.
killed_at() {
    call=$1 number=$2
    shift 2
    strace -o trace -e "trace=/^$call" -e "inject=/^$call:signal=KILL:when=$number" "$@" >/dev/null 2>&1
    grep -q 'killed by SIGKILL' trace
}
# Wherever the run that turns catalog a into b is killed, the next must leave exactly catalog c.
recovers() {
    for call in write rename unlink; do
        number=1
        while rm -rf cut && cp -r clean_a cut && killed_at "$call" $number "$program" generate b.yaml -o cut; do
            tilegen generate c.yaml -o cut >/dev/null 2>&1 && diff -r clean_c cut || return 1
            number=$((number + 1))
        done
        [ "$number" -gt 1 ] || return 1
    done
}
if strace -o trace true 2>/dev/null; then
    expect 'after kill -9 at any step, a run of another config cleans up' 0 '' recovers

    # The killed run is the first to know that a generated kernel has become a source.
    cp -r clean_a edited
    kernel=$(cd edited && echo kernels/*.cu)
    echo '// edited in place' >>"edited/$kernel"
    config in_place.yaml net "{source: cut/$kernel}"
    rm -rf cut && cp -r edited cut
    killed_at rename 2 "$program" generate in_place.yaml -o cut
    expect 'but it does not replace a source' 1 'was a kernel.s .source.' tilegen generate a.yaml -o cut
    tilegen generate c.yaml -o cut >/dev/null
    expect 'or remove one' 0 'edited in place' cat "cut/$kernel"
else
    skip 'generate after kill -9: it needs strace'
fi

# The stand-in for the compiler signals tilegen, which started it, and then finishes.
cat >compiler <<'SH'
echo started >>compilers
kill -s "$SIGNAL" "$PPID"
SH
# interrupt SIGNAL HANDLING: `env` sets how tilegen is to handle it.
interrupt() {
    rm -rf compilers temporary && mkdir temporary
    SIGNAL=$1 TMPDIR=$work/temporary CXX='sh compiler' env "--$2-signal=$1" "$program" verify --cpu a.yaml
}
for signal in HUP:129 INT:130 TERM:143; do
    expect "SIG${signal%:*} ends verify --cpu" "${signal#*:}" '' interrupt "${signal%:*}" default
    expect 'and leaves nothing' 0 '' rmdir temporary
    expect 'and starts no further compiler' 0 '' test "$(wc -l <compilers)" -le "$(nproc)"
done
expect 'under nohup it goes on' 1 'cannot load the compiled kernels' interrupt HUP ignore
finish
