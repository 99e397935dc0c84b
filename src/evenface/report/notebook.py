"""A result as a notebook shows it."""

from html import escape

import polars as pl


def notebook_html(summary: str, table: pl.DataFrame) -> str:
    with pl.Config(tbl_rows=60, tbl_hide_column_data_types=True, tbl_hide_dataframe_shape=True):
        return f"<p style='white-space:pre-line'>{escape(summary)}</p>{table._repr_html_()}"
