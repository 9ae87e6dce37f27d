"""The `cfsql` command: one boundary that turns every ending into an exit status."""

import gc
import os
import signal
import sys
import threading
from contextlib import suppress
from importlib import import_module
from typing import NoReturn

from cfsql.engine import scratch


def main() -> None:
    status: list[int] = []
    # The work runs beside the main thread, which is then always free to notice a signal.
    worker = threading.Thread(target=lambda: status.append(_start()), daemon=True)
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, _stop)
    if hasattr(signal, "SIGHUP") and signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # nohup
        signal.signal(signal.SIGHUP, _stop)
    worker.start()
    while worker.is_alive():
        worker.join(0.1)
    # Every file is closed by now, and taking the interpreter apart would only add to the wait.
    with suppress(OSError):
        sys.stdout.flush()
    scratch.remove_all()
    os._exit(status[0] if status else 1)


def _stop(number: int, frame: object) -> NoReturn:
    """Leaves at once: every write is one transaction, so this is as safe as a rollback."""
    show_cursor = b"\x1b[?25h\n" if os.isatty(2) else b""
    with suppress(OSError):  # the terminal may be gone
        os.write(2, show_cursor + b"Stopped.\n")
    scratch.remove_all()
    os._exit(128 + number)


def _start() -> int:
    gc.disable()  # the data is in DuckDB; collecting while modules load costs a tenth of start-up
    import_module("cfsql.cli.app")
    gc.freeze()
    gc.enable()
    return run(sys.argv[1:])


def run(arguments: list[str]) -> int:
    """Runs one command, and returns its exit status."""
    from cfsql.cli.app import app_for
    from cfsql.errors import CfsqlError
    from cfsql.output.terminal import print_error

    try:
        app_for(*arguments[:1])(arguments, prog_name="cfsql")
    except SystemExit as ending:
        return int(ending.code or 0)
    except CfsqlError as error:
        print_error(str(error))
        return error.exit_status
    except Exception as error:
        if os.environ.get("CFSQL_DEBUG"):
            raise
        print_error(f"Unexpected {type(error).__name__}: {error}. CFSQL_DEBUG=1 shows where.")
        return 1
    return 0


if __name__ == "__main__":
    main()
