#!/bin/sh
# Stands in for $CXX where only kernels change between runs, and compiles the CPU model's own files once.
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
