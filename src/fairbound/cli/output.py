"""Where a command's result goes: standard output, and files by their ending."""

import io
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, TypeVar

from cyclopts import Group, Parameter

from fairbound.analyses.result import Result
from fairbound.cli.options import TableOptions
from fairbound.errors import require_known
from fairbound.files import require_writable
from fairbound.report.words import visible

_Result = TypeVar("_Result", bound=Result)
_PICTURES = (".png", ".svg", ".pdf")
_WRITERS = {".html": Result.to_html, ".json": Result.to_json, ".csv": Result.to_csv}


def say(message: str) -> None:
    """Tell the user something on standard error."""
    print("fairbound:", "\n".join(map(visible, message.split("\n"))), file=sys.stderr)


@Parameter(name="*", group=Group("Output", sort_key=3))
@dataclass(frozen=True, kw_only=True)
class Output:
    """Take it as a command's last parameter, with the default `TERMINAL`."""

    json: bool = False
    "Print the whole result as JSON."

    out: Annotated[tuple[Path, ...], Parameter(metavar="FILE")] = ()
    "Write .html, .json, .csv, or the charts as .png, .svg or .pdf. May be repeated."

    def run(self, analysis: Callable[..., _Result], table: TableOptions, **options: Any) -> _Result:
        """`deliver` an analysis of the table, with its own `options` beside the common ones."""
        return self.deliver(
            lambda: analysis(table.data, **table.keywords(), **options), table.files
        )

    def deliver(self, analyse: Callable[[], _Result], inputs: Sequence[str] = ()) -> _Result:
        """Refuse a bad `--out` before the work starts; then work, write and print."""
        for path in self.out:
            require_known("--out file ending", path.suffix.lower(), [*_WRITERS, *_PICTURES])
            require_writable(path, inputs=inputs)
        result = analyse()
        for warning in result.about.get("warnings", ()):
            say(f"warning: {warning}")
        # Files come first, so that a closed pipe cannot lose them.
        for path in self.out:
            _write(result, path)
        self._print(result)
        for path in self.out:
            say(f"wrote {path}")
        return result

    def _print(self, result: Result) -> None:
        if self.json:
            sys.stdout.write(result.to_json())
        else:
            from fairbound.report.summary import summarize
            from fairbound.report.terminal import show

            if isinstance(sys.stdout, io.TextIOWrapper):
                sys.stdout.reconfigure(encoding="utf-8")
            show(summarize(result.to_dict()))
        sys.stdout.flush()


TERMINAL = Output()


def _write(result: Result, path: Path) -> None:
    if path.suffix.lower() in _PICTURES:
        from fairbound.report.figures import save_figure

        save_figure(result.plot(), path)
    else:
        _WRITERS[path.suffix.lower()](result, path)
