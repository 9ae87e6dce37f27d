"""Runs the command in a fork of a process that has imported it already."""

import multiprocessing
import os
import subprocess
import sys
import tempfile
from pathlib import Path

_CONTEXT = multiprocessing.get_context("forkserver")
_CONTEXT.set_forkserver_preload(
    ["pytest", "cfsql.__main__", "cfsql.cli.app", "cfsql.ingest.merge", "cfsql.tasks.evaluate"]
)


def run(arguments, env=None):
    """As `subprocess.run` of the command, with no input, and with its output captured as text."""
    with tempfile.TemporaryDirectory() as folder:
        outputs = [Path(folder, name) for name in ("stdout", "stderr")]
        environment = dict(os.environ if env is None else env)
        process = _CONTEXT.Process(target=_main, args=(arguments, environment, outputs))
        process.start()
        process.join()
        texts = (path.read_text() for path in outputs)
        return subprocess.CompletedProcess(arguments, process.exitcode, *texts)


def _main(arguments, environment, outputs):
    from cfsql.__main__ import main

    os.environ.clear()
    os.environ.update(environment)
    tempfile.tempdir = None  # it was chosen under the old environment
    for descriptor, path in enumerate(outputs, 1):
        os.dup2(os.open(path, os.O_WRONLY | os.O_CREAT), descriptor)
    sys.argv = ["cfsql", *arguments]
    main()
