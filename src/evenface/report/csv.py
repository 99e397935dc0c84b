"""CSV that a spreadsheet opens without running anything."""

import polars as pl


def csv_text(table: pl.DataFrame) -> str:
    """Text that would start a formula gets a leading apostrophe; numbers are left alone."""
    return table.with_columns(pl.col(pl.String).str.replace(r"^(\s*[=+\-@]|[\t\r])", "'${1}")).write_csv()
