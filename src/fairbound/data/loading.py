"""From whatever the user passed to a `Dataset`."""

from collections.abc import Sequence
from dataclasses import replace

import pyarrow as pa

from fairbound.data.dataset import Dataset, plan_table
from fairbound.data.options import Options
from fairbound.data.roles import Predictions, assign_roles
from fairbound.data.sources.files import File, find_files, read_files
from fairbound.data.sources.formats import memory_share
from fairbound.data.sources.frames import lazy_library, open_frame
from fairbound.data.sources.table import Table


def load(data: object, options: Options, *, predictions: Predictions = ()) -> Dataset:
    """Read a path, a list of paths or a frame, and plan its columns.

    >>> table = {"job": ["a", "b", "a", "a"], "sex": list("FFMM"), "hired": [0, 1, 1, 1]}
    >>> load(table, Options("hired", "sex")).counts().weight
    array([1., 2., 1.])
    """
    if (files := find_files(data)) is not None:
        # A pipe cannot be read again for its hash.
        paths = tuple(file.path for file in files if file.path.is_file())
        return replace(_load_files(files, options, predictions), paths=paths)
    if (library := lazy_library(data)) is not None:
        from fairbound.data.engines.adapters import open_lazy
        from fairbound.data.engines.loading import load_lazy

        return load_lazy(open_lazy(data, library, options), options, predictions)
    return _load_table(open_frame(data, options), options, predictions)


def _load_files(files: Sequence[File], options: Options, predictions: Predictions) -> Dataset:
    shares = [memory_share(file.path) for file in files]
    if None not in shares and sum(filter(None, shares)) > 1:
        from fairbound.data.engines.loading import load_lazy
        from fairbound.data.engines.scans import scan_files

        if (lazy := scan_files(files, options)) is not None:
            return load_lazy(lazy, options, predictions)
    dataset = _load_table(read_files(files, options), options, predictions)
    # Arrow would otherwise keep the memory that held the file, where NumPy cannot use it.
    pa.default_memory_pool().release_unused()
    return dataset


def _load_table(table: Table, options: Options, predictions: Predictions) -> Dataset:
    roles = assign_roles(table.names, options, predictions, table.decimal)
    return plan_table(table, roles, options)
