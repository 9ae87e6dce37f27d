"""The `cfsql` command: one boundary that turns every ending into an exit status."""

import os
import signal
import sys
import threading
from typing import NoReturn

from cfsql import scratch


def main() -> None:
    status: list[int] = []
    # The work runs beside the main thread, which is then always free to notice a signal.
    worker = threading.Thread(target=lambda: status.append(_run()), daemon=True)
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, _stop)
    worker.start()
    while worker.is_alive():
        worker.join(0.1)
    sys.exit(status[0] if status else 1)


def _stop(number: int, frame: object) -> NoReturn:
    """Leaves at once: every write is one transaction, so this is as safe as a rollback."""
    show_cursor = b"\x1b[?25h\n" if os.isatty(2) else b""
    os.write(2, show_cursor + b"Stopped.\n")
    scratch.remove_all()
    os._exit(128 + number)


def _run() -> int:
    from cfsql.cli.commands import app
    from cfsql.cli.terminal import print_error
    from cfsql.errors import CfsqlError

    try:
        app(prog_name="cfsql")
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
