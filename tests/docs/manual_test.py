"""Checks the manual against the program: its configs, commands and links, and the schema."""

import json
import os
import re
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

import jsonschema
import yaml

ROOT = Path(__file__).resolve().parents[2]
PROGRAM = ROOT / "build/tilegen"
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
TUTORIAL = ROOT / "docs/tutorial.md"  # tests/scripts/tutorial_test.sh runs its commands
NEED_A_GPU = ("tune", "bench", "merge")  # merge takes what tune writes
counts = {"passed": 0, "failed": 0, "skipped": 0}


def expect(condition, what):
    counts["passed" if condition else "failed"] += 1
    if not condition:
        print(f"FAILED  {what}")


def tilegen(*arguments):
    return subprocess.run([PROGRAM, *arguments], capture_output=True, text=True, check=False)


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.M | re.S)


def for_hopper(config):
    """The config as an H100 reads it, so that the results are the same on every machine."""
    return config.replace("arch: native", "arch: sm_90a")


def check_configs():
    schema = jsonschema.Draft7Validator(json.loads(tilegen("schema").stdout))
    jsonschema.Draft7Validator.check_schema(schema.schema)
    texts = [(page.name, text) for page in PAGES for text in blocks(page, "yaml")]
    for name, text in texts:
        Path("block.yaml").write_text(for_hopper(text))
        result = tilegen("check", "block.yaml")
        expect(result.returncode == 0 and not result.stderr, f"{name}: {result.stderr}")
    for folder in "configs", "bench", "examples", "tests":
        texts += [(path.name, path.read_text()) for path in (ROOT / folder).rglob("*.yaml")]
    for name, text in texts:
        # PyYAML reads `on` as a boolean. Editors use YAML 1.2, where it is a string.
        config = yaml.safe_load(re.sub(r"\bon:", '"on":', text))
        errors = [error.message for error in schema.iter_errors(config)]
        expect(not errors, f"the schema refuses {name}: {errors}")
    for keys in "kernels: {tlie: 8x8x8}", "a: {type: bf17}", "kernels: [{tile: big}]":
        wrong = yaml.safe_load(f"operations: {{op: {{{keys}}}}}")
        expect(not schema.is_valid(wrong), f"the schema accepts {keys}")


def check_commands():
    Path("mlp.yaml").write_text(for_hopper(blocks(PAGES[0], "yaml")[0]))
    Path("mlp_tuned.yaml").write_text(blocks(ROOT / "docs/tuning.md", "yaml")[0])
    Path("examples").symlink_to(ROOT / "examples")
    for page in PAGES:
        if page == TUTORIAL:
            continue
        for line in "".join(blocks(page, "sh")).splitlines():
            words = shlex.split(line, comments=True)
            if words[:1] == ["tilegen"] and words[1] in NEED_A_GPU:
                counts["skipped"] += 1
                print(f"skipped {line}: it needs a GPU")
            elif words[:1] == ["tilegen"]:
                # The model is slow on the edge cases of so large a tile, and other tests run them.
                result = tilegen(*words[1:], *(["--size=72x80x64"] if "--cpu" in words else []))
                expect(result.returncode == 0, f"{page.name}: {line}: {result.stderr}")
            elif words[:1] == ["make"] and "-C" in words:  # the project's own have other tests
                dry = subprocess.run([*words, "-n"], capture_output=True, check=False)
                expect(b"libmlp.so" in dry.stdout, f"{page.name}: {line}: {dry.stderr}")


def check_excerpts():
    """A page's C++ is what its first config emits, with `...` for what it leaves out."""
    for page in PAGES[0], ROOT / "docs/hopper-kernel.md":
        Path("shown.yaml").write_text(for_hopper(blocks(page, "yaml")[0]))
        tilegen("generate", "shown.yaml", "-o", page.stem)
        emitted = [path.read_text() for path in Path(page.stem).glob("kernels/*wgmma*.cu")]
        for block in blocks(page, "cpp"):
            for excerpt in re.split(r"^ *\.\.\.\n", block, flags=re.M):
                expect(any(excerpt in text for text in emitted), f"{page.name} shows\n{excerpt}")


def check_options():
    manual = (ROOT / "docs/commands.md").read_text()
    for command in re.findall(r"^  (\w+) ", tilegen("--help").stdout, re.M):
        text = tilegen(command, "--help").stdout
        expect(text.startswith(f"usage: tilegen {command}"), f"{command} --help")
        for option in re.findall(r"^  (-[-\w]+)", text, re.M):
            expect(option in manual, f"commands.md lacks {option} of {command}")


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.M)
    return [re.sub(r"[^-\w]", "", text.lower().replace(" ", "-")) for text in headings]


def check_links():
    for page in PAGES:
        for link in re.findall(r"\]\((?!http)([^)]*)\)", page.read_text()):
            path, _, anchor = link.partition("#")
            target = page.parent / path if path else page
            found = target.exists() and (not anchor or anchor in anchors(target))
            expect(found, f"{page.name} links to {link}")


if __name__ == "__main__":
    os.environ.pop("MAKEFLAGS", None)
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        check_configs()
        check_commands()
        check_excerpts()
        check_options()
        check_links()
    print(", ".join(f"{count} {word}" for word, count in counts.items()))
    sys.exit(counts["failed"] > 0)
