"""What every verb's result can do: be JSON, tables, files, and a cell in a notebook."""

import inspect
import json
import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import astuple, fields, replace
from html import escape
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

import polars as pl

from evenface.core.arguments import checked, inputs_in
from evenface.core.errors import InputError
from evenface.core.outputs import Outputs
from evenface.core.plain import plain
from evenface.render.document import Table
from evenface.render.exhibits import Exhibits, pick
from evenface.render.latex import frame_table, latex

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_SIMULATED = "Simulated: "


class Result:
    """What every verb's result can do. It is frozen, and its public fields are the keys of its JSON.

    Attributes
    ----------
    format
        The name of the JSON's schema.
    version
        That schema's version.
    findings
        What a reader must know of the data, where a result has any.
    provenance
        The inputs, options and versions, where a result has them.
    """

    # All that `save` may write beside the JSON. They are checked before the work, and removed when stale.
    _TABLES: ClassVar[tuple[str, ...]] = ()
    _DOCUMENTS: ClassVar[tuple[str, ...]] = ()
    _read: tuple[os.PathLike[str], ...] = ()  # the verb's inputs, which are never written over

    def tables(self) -> dict[str, pl.DataFrame]:
        """The result's tables by name, the main one first."""
        raise NotImplementedError

    def summary(self) -> str:
        """The answer in a few plain sentences."""
        raise NotImplementedError

    def _documents(self) -> dict[str, str | bytes]:
        """What `save` writes beside the JSON and the tables, by file name."""
        return {}

    def _exhibits(self) -> Callable[..., Exhibits]:
        """What makes the named plots and tables. Its keywords are those of `plot` and `to_latex`."""
        return lambda: Exhibits()

    def to_dict(self) -> dict[str, Any]:
        """The result as its JSON has it."""
        result: dict[str, Any] = plain(self)
        return result

    def to_json(self) -> str:
        """The result as one line of JSON, as `--json` prints it."""
        return json.dumps(self.to_dict(), allow_nan=False)

    def to_frame(self, table: str | None = None) -> pl.DataFrame:
        """The `table` so named in `tables()`, by default the first. An unknown name raises `InputError`."""
        tables = self.tables()
        name = next(iter(tables)) if table is None else table
        if name not in tables:
            raise InputError(f"there is no table {name!r}", f"Choose from: {', '.join(tables)}.")
        return tables[name]

    def plots(self) -> list[str]:
        """The names that `plot` takes: those that this result has the data for."""
        return [name for name, plot in self._chosen({}).plots.items() if plot]

    def plot(self, name: str | None = None, **choices: Any) -> "Figure":
        """A new Matplotlib figure, to restyle or to `savefig` as PDF, PNG or SVG.

        Parameters
        ----------
        name
            One of `plots()`. No name, or an unknown one, raises an `InputError` that lists them.
        **choices
            For an audit `system`, `groups`, and one of `fmr`, `certify` and `threshold`; for a probe
            `attribute`; for a comparison `method`, `attribute` and `fmr`.
        """
        from evenface.render.chart_figure import find_fonts

        found = self._chosen(choices)
        plot = pick("plot", name, {key: plot for key, plot in found.plots.items() if plot})
        figure = replace(plot, title=_SIMULATED * found.simulated + plot.title).figure()
        find_fonts(figure)
        return figure

    def to_latex(self, table: str | None = None, **choices: Any) -> str:
        """A table for LaTeX's booktabs package, with all names escaped.

        Parameters
        ----------
        table
            Its name; by default the main one. A table of `tables()` that has no form for print comes as it
            is. An unknown name raises an `InputError` that lists them all.
        **choices
            As for `plot`. They apply to the tables that have a form for print.
        """
        found = self._chosen(choices)
        tables: dict[str, Table | pl.DataFrame] = {
            name: each for name, each in found.tables.items() if each and each.rows
        }
        if not choices and str(table) not in tables:
            tables |= {
                name: frame for name, frame in self.tables().items() if frame.width and name not in tables
            }
        name = next(iter(tables), None) if table is None else table
        chosen = pick("table", name, tables)
        if isinstance(chosen, pl.DataFrame):
            chosen = frame_table(str(name), chosen)
        return latex(replace(chosen, title=_SIMULATED * found.simulated + chosen.title))

    def _chosen(self, choices: Mapping[str, Any]) -> Exhibits:
        make = self._exhibits()
        for keyword in choices:
            pick("choice of", keyword, inspect.signature(make).parameters)
        return make(**choices)

    def save(self, folder: str | os.PathLike[str]) -> None:
        """Write the JSON, the tables as CSV and any report into `folder`: all, or none and `InputError`.

        It replaces only what the same verb wrote there and nobody has changed, and never an input.
        """
        self._outputs(folder, self._read).write(self._files())

    @classmethod
    def _outputs(cls, folder: str | os.PathLike[str], inputs: Iterable[os.PathLike[str]]) -> Outputs:
        command = getattr(cls, "format").removeprefix("evenface.")  # noqa: B009 (a field of each subclass)
        names = [f"{command}.json", *(f"{command}-{table}.csv" for table in cls._TABLES), *cls._DOCUMENTS]
        return Outputs(Path(checked("folder", folder, str | os.PathLike[str])), command, names, tuple(inputs))

    @classmethod
    def _check_folder(cls, folder: str | os.PathLike[str], arguments: Mapping[str, Any]) -> None:
        """Refuses now, before the verb is called with these `arguments`, what `save` would refuse after."""
        cls._outputs(folder, inputs_in(arguments)).check()

    def _files(self) -> dict[str, str | bytes]:
        stem = vars(self)["format"].removeprefix("evenface.")
        tables = {f"{stem}-{name}.csv": csv_text(table) for name, table in self.tables().items()}
        return {f"{stem}.json": self.to_json() + "\n", **tables, **self._documents()}

    def __repr__(self) -> str:
        return self.summary()

    def _repr_html_(self) -> str:
        return notebook_html(self.summary(), self.to_frame())


def frame_of(records: Sequence[Any], kind: type) -> pl.DataFrame:
    """A column for each field of the dataclass `kind`, even where there are no records."""
    columns = [field.name for field in fields(kind)]
    return pl.DataFrame([astuple(each) for each in records], columns, orient="row", infer_schema_length=None)


def csv_text(table: pl.DataFrame) -> str:
    """Text that would start a formula gets a leading apostrophe; numbers are left alone."""
    return table.with_columns(pl.col(pl.String).str.replace(r"^(\s*[=+\-@]|[\t\r])", "'${1}")).write_csv()


def notebook_html(summary: str, table: pl.DataFrame) -> str:
    with pl.Config(tbl_rows=60, tbl_hide_column_data_types=True, tbl_hide_dataframe_shape=True):
        return f"<p style='white-space:pre-line'>{escape(summary)}</p>{table._repr_html_()}"
