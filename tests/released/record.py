"""Records a release's calls. To add one, edit calls_RELEASE.py and run, in the project's root:

git worktree add ../release RELEASE
python -m venv ../release/.venv
../release/.venv/bin/pip install "../release[plot,report]" openpyxl
(cd tests && ../../release/.venv/bin/python -m released.record RELEASE [STORY...])

A call whose released result was wrong leaves that file, and its right value becomes a test.
"""

import ast
import inspect
import json
import shlex
import sys
import tempfile
from collections import defaultdict
from contextlib import chdir
from pathlib import Path

import cfsql
from released.calls import RELEASES
from released.inputs import ROOT
from released.outcomes import in_subprocess, is_command, play, recorded, recording

# Flags that belong to `connect`, to `into`, to reading files or to the command line alone.
NO_KEYWORDS = {
    *("db", "threads", "memory_limit", "batch_size", "temp_dir", "engine", "master", "wait"),
    *("help", "format", "output", "show_sql", "data", "titles", "catalogue", "min_rating"),
    *("columns", "delimiter", "encoding", "layout", "time_format", "sheet", "skip_bad_rows"),
    *("header", "no_header", "quotes", "no_quotes"),
}


def recorded_up_to(release):
    names = list(RELEASES)
    return [line for name in names[: names.index(release) + 1] for line in recorded(name)]


def unused_flags(lines):
    """The flags in a command's help that no call of that command has."""
    used, offered = defaultdict(set), {}
    for line in lines:
        if is_command(line["call"]):
            words = shlex.split(line["call"])
            command = words[words.index("cfsql") + 1]
            used[command] |= set(words)
            offered.setdefault(command, set()).update(line["outcome"].get("flags", ()))
    commands = [name for name in offered if not name.startswith("-")]
    return [f"{name} {flag}" for name in commands for flag in sorted(offered[name] - used[name])]


def unused_keywords(lines):
    """The parameters of the API that no call names. A method also takes its command's flags."""
    used, flags = defaultdict(set), defaultdict(set)
    for line in lines:
        if "flags" in line["outcome"]:
            flags[line["call"].split()[1].replace("eval", "evaluate")] |= {
                *line["outcome"]["flags"]
            }
        for node in () if is_command(line["call"]) else ast.walk(ast.parse(line["call"])):
            if isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute):
                used[node.func.attr] |= {keyword.arg for keyword in node.keywords}
    methods = [one for name, one in inspect.getmembers(cfsql.Database) if name[0] != "_"]
    unused = set()
    for function in (cfsql.connect, *methods):
        name = function.__name__
        offered = {flag[2:].replace("-", "_") for flag in flags[name]} - NO_KEYWORDS
        offered |= inspect.signature(function).parameters.keys() - {"self", "options"}
        unused |= {f"{name}({key}=)" for key in offered - used[name]}
    return sorted(unused)


def main(release, *chosen):
    if Path(cfsql.__file__).is_relative_to(ROOT):
        sys.exit("This Python runs the working copy. Use one that has the release installed.")
    kept, lines = recorded(release) if chosen else [], []
    for story, calls in RELEASES[release].items():
        if chosen and story not in chosen:
            lines += [line for line in kept if line["story"] == story]
            continue
        with tempfile.TemporaryDirectory() as folder, chdir(folder):
            for call, outcome in zip(calls, play(calls, in_subprocess), strict=True):
                lines.append({"story": story, "call": call, "outcome": outcome})
    text = [json.dumps(line, separators=(",", ":"), ensure_ascii=False) + "\n" for line in lines]
    recording(release).write_text("".join(text), "utf-8")
    lines = recorded_up_to(release)
    if unused := unused_flags(lines) + unused_keywords(lines):
        sys.exit(f"No call uses: {', '.join(unused)}")


if __name__ == "__main__":
    main(*sys.argv[1:])
