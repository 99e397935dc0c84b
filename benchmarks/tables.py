"""Results as the manual prints them."""

import polars as pl


def markdown(table: pl.DataFrame) -> str:
    rows = [table.columns, ["---"] * table.width, *table.rows()]
    return "".join(
        "| " + " | ".join("" if cell is None else str(cell) for cell in row) + " |\n" for row in rows
    )
