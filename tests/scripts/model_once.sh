#!/bin/sh
# Stands in for $CXX in `verify --cpu`. It compiles the CPU model's own files once, and reuses their
# objects in later runs, where only the kernels differ.
# usage: model_once.sh FOLDER COMPILER ARGUMENT... -o OBJECT
set -eu
folder=$1
shift
for object; do :; done
case $object in
*.cpp.o)
    kept=$folder/$(basename "$object")
    [ ! -f "$kept" ] || exec cp "$kept" "$object"
    "$@"
    cp "$object" "$kept.$$" && mv "$kept.$$" "$kept" # another run may be looking
    ;;
*) exec "$@" ;;
esac
