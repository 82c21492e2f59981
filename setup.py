"""Builds the Python package with make. pyproject.toml has the rest."""

import os
import re
import shutil
import subprocess
from pathlib import Path

from setuptools import Distribution, setup
from setuptools.command.bdist_wheel import bdist_wheel
from setuptools.command.build_py import build_py


class BuildWithMake(build_py):
    def run(self) -> None:
        subprocess.run(["make", f"-j{os.cpu_count()}", "package"], check=True)
        destination = Path(self.build_lib, "tilegen")
        shutil.rmtree(destination, ignore_errors=True)
        shutil.copytree(
            "build/package/tilegen", destination, ignore=shutil.ignore_patterns("__pycache__")
        )


class WithMachineCode(Distribution):
    def has_ext_modules(self) -> bool:
        return True


class ForAnyPython(bdist_wheel):
    def get_tag(self) -> tuple[str, str, str]:
        return "py3", "none", super().get_tag()[2]


header = Path("include/tilegen.h").read_text(encoding="utf-8")
setup(
    version=re.findall(r'TILEGEN_VERSION "(.*)"', header)[0],
    distclass=WithMachineCode,
    cmdclass={"build_py": BuildWithMake, "bdist_wheel": ForAnyPython},
)
