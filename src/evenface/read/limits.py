"""Sets the sizes past which input is refused. Each is well above what real audits bring."""

MAX_GROUPS = 256
MAX_STRATA = 24
MAX_DIMENSIONS = 65_536
MAX_LINE_BYTES = 4 * 2**20
MAX_COLUMNS = MAX_DIMENSIONS + 100
MAX_SHEET_CELLS = 50_000_000
MAX_DATABASE_CELLS = 50_000_000
MAX_JSON_LINE_BYTES = 256 * 2**20  # a service's whole reply is often one line
MAX_MATRIX_CELLS = 50_000_000
MAX_HISTOGRAM_SCORES = 50_000_000
MAX_UNPACKED_BYTES = 32 * 2**30

# Real tables shrink up to about 30 times. Small files may shrink by any ratio.
MAX_UNPACKING_RATIO = 200
ALWAYS_UNPACKED_BYTES = 32 * 2**20
