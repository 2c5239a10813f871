"""The `pcsearch` program. It imports nothing until Ctrl-C would end it without a traceback."""

import sys

_INTERRUPTED = 130


def main() -> int:
    try:
        from pcsearch.runtime import interrupts

        interrupts.defer_during_imports()
        try:
            return _run()
        finally:
            interrupts.end_quietly()
    except KeyboardInterrupt:
        print("Stopped.", file=sys.stderr)
        return _INTERRUPTED


def _run() -> int:
    from pcsearch import cli

    if sys.platform == "win32":
        from pcsearch.runtime.windows import runtime_advice

        if advice := runtime_advice():
            print(advice, file=sys.stderr)
    return cli.main()


if __name__ == "__main__":
    raise SystemExit(main())
