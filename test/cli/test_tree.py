"""Rules of the source tree itself."""

import re
import subprocess
from pathlib import Path

from program import ROOT

ROWS = [
    ["base"],
    ["net"],
    ["sql", "window", "kproto", "avro", "protobuf", "json", "text"],
    ["engine"],
    ["cmd"],
]
ROW_OF = {folder: row for row, folders in enumerate(ROWS) for folder in folders}


def may_include(folder, other):
    if other == "json" and ROW_OF[folder] == ROW_OF["json"]:
        return True
    return other == folder or ROW_OF.get(other, len(ROWS)) < ROW_OF[folder]


def test_a_folder_includes_only_from_rows_below_its_own():
    includes = [
        (folder, path.relative_to(ROOT), Path(header))
        for folder in ROW_OF
        for path in (ROOT / folder).rglob("*.[ch]")
        for header in re.findall(r'^\s*#\s*include "(.*)"', path.read_text(), re.MULTILINE)
    ]
    assert {folder for folder, _, _ in includes} == set(ROW_OF)
    assert [i for i in includes if not may_include(i[0], i[2].parts[0])] == []


def test_the_makefile_builds_exactly_those_folders():
    [line] = re.findall(r"^FOLDERS := (.*)", (ROOT / "Makefile").read_text(), re.MULTILINE)
    assert sorted(line.split()) == sorted(ROW_OF)


def test_the_program_links_only_the_c_library():
    listing = subprocess.check_output(["objdump", "-p", ROOT / "build/weir"], text=True)
    needed = re.findall(r"NEEDED\s+(\S+?)\.so", listing)
    assert "libc" in needed
    assert [name for name in needed if not re.fullmatch("lib(c|m|pthread)|ld-.*", name)] == []


def test_the_program_compiles_as_one_file(tmp_path):
    subprocess.run(["make", "-s", "build/dist/weir.c"], cwd=ROOT, check=True)
    check = ["cc", "-fsyntax-only", "-Wall", "-Wextra", "-Werror", ROOT / "build/dist/weir.c"]
    subprocess.run(check, cwd=tmp_path, check=True)


def test_every_fuzz_target_has_a_corpus():
    targets = {path.stem for path in (ROOT / "fuzz").glob("*.c")} - {"replay"}
    assert targets == {path.name for path in (ROOT / "fuzz/corpus").iterdir()}


def test_the_manual_lists_the_functions_that_the_program_has(weir):
    assert weir("help", "functions").stdout == (ROOT / "docs/functions.md").read_text()
    assert weir("help", "ksql-functions").stdout == (ROOT / "docs/ksql-functions.md").read_text()


def test_the_manual_names_every_option(weir):
    options = set(re.findall(r"^  (--?[\w-]+)", weir("--help").stdout, re.MULTILINE))
    manual = (ROOT / "docs/command-line.md").read_text()
    assert "--from" in options
    assert [option for option in sorted(options) if f"`{option}" not in manual] == []
