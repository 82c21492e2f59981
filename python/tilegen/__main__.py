"""The `tilegen` command."""

import os
import signal
import sys
from pathlib import Path

from ._nvidia import find_libraries


def main() -> None:
    program = Path(__file__).with_name("bin") / "tilegen"
    libraries = find_libraries("libnvrtc.so.*") + find_libraries("libcublasLt.so.*")
    folders = [os.environ.get("LD_LIBRARY_PATH", ""), *(str(x.parent) for x in libraries)]
    search_path = os.pathsep.join(filter(None, folders))
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # which Python ignores, as the program would then
    os.execve(program, ["tilegen", *sys.argv[1:]], os.environ | {"LD_LIBRARY_PATH": search_path})


if __name__ == "__main__":
    main()
