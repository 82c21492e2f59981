"""Reads manifests for tests/scripts/release_test.sh.

usage: manifest.py files MANIFEST      prints the files that it lists
       manifest.py compare OLD NEW     fails unless NEW says all that OLD does
"""

import json
import sys
from pathlib import Path

# What a later release may compute differently. Only the fields and their types must stay.
DERIVED = {"resources", "traffic"}


def differences(old, new, path, same_values=True):
    if type(old) is not type(new):
        yield f"{path} was {old!r}, and is {new!r}"
    elif isinstance(old, dict):
        for key, value in old.items():
            pinned = same_values and key not in DERIVED
            yield from differences(value, new.get(key), f"{path}.{key}", pinned)
    elif isinstance(old, list):
        if len(old) != len(new):
            yield f"{path} had {len(old)} items, and has {len(new)}"
        for index, (before, after) in enumerate(zip(old, new, strict=False)):
            yield from differences(before, after, f"{path}[{index}]", same_values)
    elif same_values and old != new:
        yield f"{path} was {old!r}, and is {new!r}"


def compare(old, new):
    # The catalog's sources may come and go. The script checks that the list is true.
    del old["files"]
    found = list(differences(old, new, "manifest"))
    print("\n".join(found))
    return len(found) > 0


if __name__ == "__main__":
    command, *paths = sys.argv[1:]
    manifests = [json.loads(Path(path).read_text()) for path in paths]
    if command == "files":
        print("\n".join(manifests[0]["files"]))
    else:
        sys.exit(compare(*manifests))
