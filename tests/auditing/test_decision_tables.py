import polars as pl

from tests.auditing.audits import audited, pairs


def test_the_tables_hold_certificates_adjusted_rates_and_strata():
    table = pairs({"a": 0.1, "b": 0.0}, people=12, impostors=300)
    table = table.with_columns(camera=(pl.int_range(pl.len()) % 2).cast(pl.String))
    result = audited(table, certify=[0.3, 1e-6], adjust="camera")
    point, tables = result.systems[0].operating_points[0], result.tables()
    bounds = tables["certificates"].filter(certified_fmr=0.3, group="a").row(0, named=True)
    assert (bounds["fmr_at_most"], bounds["binds"]) == (point.certificate.groups["a"], True)
    assert tables["certificates"].filter(certified_fmr=1e-6)["shown"].to_list() == [False] * 3
    adjusted, strata = (tables[name].filter(threshold=point.threshold) for name in ("adjusted", "strata"))
    assert adjusted.filter(group="b", measure="fnmr")["high"].item() == point.adjusted.groups["b"].fnmr.high
    assert strata.filter(group="a")["fmr_errors"].sum() == point.groups["a"].fmr.errors
