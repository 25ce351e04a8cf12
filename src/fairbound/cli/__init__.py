"""The `fairbound` command. A command's module loads only when that command is run."""

import gc
import os
import signal
import sys
import traceback
from collections.abc import Sequence
from types import FrameType

from cyclopts import App, CycloptsError, Group, MissingArgumentError, Parameter

from fairbound import __version__
from fairbound.errors import ConvergenceError, InputError

MISTAKE, FAILURE, INTERRUPTED, PIPE_CLOSED = 2, 3, 130, 141
_OBJECTS_BETWEEN_COLLECTIONS = 100_000

# Heading -> name -> (function under fairbound.cli, its line in --help).
COMMANDS = {
    "Audit": {
        "audit": ("audits:audit", "Audit a table and write the report."),
        "demo": ("audits:demo", "Audit the bundled Adult census table."),
        "check": ("audits:check", "Exit 1 if proxy strength or cost exceeds a limit."),
        "render": ("audits:render", "Show a saved JSON result, without the data."),
    },
    "One analysis": {
        "attribute": ("analyses:attribute", "Which columns carry information on the group."),
        "frontier": ("analyses:frontier", "The best accuracy at each level of fairness."),
        "whatif": ("analyses:whatif", "What dropping columns would do."),
        "search": ("analyses:search", "Column sets that trade accuracy for a smaller gap."),
        "interactions": ("analyses:interactions", "Columns that are proxies only together."),
        "compare": ("analyses:compare", "Place models' predictions against the frontier."),
        "guideline": ("analyses:guideline", "Which measure to read for this table."),
    },
    "Studies": {
        "simulate": ("impact_studies:simulate", "A biased table with a known causal graph."),
        "ablation": ("impact_studies:ablation", "Remove each column from a trained model."),
        "synthetic-study": ("impact_studies:synthetic_study", "The impact paper's grid of graphs."),
        "real-study": ("impact_studies:real_study", "The impact paper's seven real datasets."),
        "interventions": ("fairfront_studies:interventions", "Fair learners against the frontier."),
        "missingness": ("fairfront_studies:missingness", "What gaps, and imputing them, cost."),
        "slides": ("fairfront_studies:slides", "Redraw the FairFront slides' three figures."),
    },
}


def build_app() -> App:
    app = App(
        name="fairbound",
        help="Audit a training table before any model exists: which columns carry "
        "discrimination, and what fairness costs.",
        version=__version__,
        help_format="plaintext",
        default_parameter=Parameter(
            negative=(), json_list=False, json_dict=False, show_default=_shown_default
        ),
        result_action="return_value",
        exit_on_error=False,
        print_error=False,
        suppress_keyboard_interrupt=False,
    )
    for heading, commands in COMMANDS.items():
        group = Group.create_ordered(heading)
        for place, (name, (function, line)) in enumerate(commands.items()):
            app.command(f"{__name__}.{function}", name=name, help=line, group=group, sort_key=place)
    return app


def process(arguments: Sequence[str] | None = None) -> int:
    """`main`, for a process that ends with it.

    Imports make most of its objects, and searching those for garbage, as they load and again at
    exit, would take a quarter of a short command's time.
    """
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    code = main(arguments)
    gc.freeze()
    return code


def main(arguments: Sequence[str] | None = None) -> int:
    """Run one command and return its exit code."""
    interrupted = False

    def interrupt(_number: int, _frame: FrameType | None) -> None:
        nonlocal interrupted
        interrupted = True
        raise KeyboardInterrupt

    usual = signal.signal(signal.SIGINT, interrupt)
    try:
        code = build_app()(sys.argv[1:] if arguments is None else list(arguments))
        sys.stdout.flush()
    except (Exception, KeyboardInterrupt) as error:
        # DuckDB and Numba turn Ctrl-C into errors of their own, so the signal is what tells.
        code = INTERRUPTED if interrupted else _explain(error)
    finally:
        signal.signal(signal.SIGINT, usual)
    if code == INTERRUPTED:
        print("fairbound: interrupted.", file=sys.stderr)
    return int(code or 0)


def _shown_default(default: object) -> str | None:
    return None if default is None or default is False or default == () else str(default)


def _explain(error: BaseException) -> int:
    from fairbound.cli.output import say

    match error:
        case BrokenPipeError():
            # Python would complain again when it flushes at exit.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            return PIPE_CLOSED
        case MissingArgumentError(argument=absent) if absent is not None and absent.children:
            needed = " and ".join(child.name for child in absent.children if child.required)
            say(f"error: This command needs {needed}. See --help.")
            return MISTAKE
        case CycloptsError():
            error.verbose = False
            say(f"error: {error} See --help.")
            return MISTAKE
        case InputError() | OSError():
            say(f"error: {error}")
            return MISTAKE
        case ConvergenceError():
            say(f"error: {error}")
        case MemoryError():
            say("error: Memory ran out. Name fewer columns with --features.")
        case _:
            traceback.print_exception(error)
    return FAILURE
