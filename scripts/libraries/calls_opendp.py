"""OpenDP 0.16.0 with Polars 1.36.1."""

import opendp.prelude as od
import polars as pl

import dpverify as dp

od.enable_features("contrib")

LAPLACE = od.m.make_laplace(od.atom_domain(T=float, nan=False), od.absolute_distance(T=float), 1.0)

VALUES = {"x": pl.Float64}
BINNED_SUM = od.m.make_private_lazyframe(
    od.with_margin(
        od.lazyframe_domain([od.series_domain("x", od.atom_domain(T=float, nan=False))]),
        od.polars.Margin(max_length=100_000),
    ),
    od.symmetric_distance(),
    od.max_divergence(),
    pl.LazyFrame(schema=VALUES).select(
        pl.col("x").cut([1.0]).to_physical().dp.sum((0, 1), scale=1.0)
    ),
)

VISITS = {"user": pl.Int64, "group": pl.Int64}
COUNTS = (
    pl.LazyFrame(schema=VISITS)
    .filter(pl.int_range(pl.len()).over("user", "group") < 1)
    .filter(pl.struct("group").rank("dense").over("user") <= 4)
    .with_columns(group=pl.lit(0, pl.Int64))
    .group_by("group")
    .agg(od.len(scale=2.0, signed=True))
)
CAPPED_COUNT = od.m.make_private_lazyframe(
    od.lazyframe_domain([od.series_domain(name, od.atom_domain(T="i64")) for name in VISITS]),
    od.symmetric_id_distance(pl.col("user")),
    od.zero_concentrated_divergence(),
    pl.LazyFrame({"group": [0]}).join(COUNTS, on="group", how="left"),
)
assert BINNED_SUM.map(1) == 1.0
assert CAPPED_COUNT.map(1) == 0.125


@dp.mechanism(private={"xs": dp.add_remove(dp.reals())}, epsilon=1.0, proof=False)
def bins_coded_by_the_data(xs: list[float]):
    """opendp/opendp#2944."""
    return BINNED_SUM(pl.LazyFrame({"x": xs}, VALUES)).collect().item()


@dp.mechanism(
    private={"rows": dp.add_remove({"user": range(100), "group": range(10)}, by="user")},
    rho=0.125,
    proof=False,
)
def groups_overwritten(rows: list[dict]):
    """opendp/opendp#2949."""
    return CAPPED_COUNT(pl.LazyFrame(rows, VISITS)).collect()["len"].item()


@dp.mechanism(private={"x": dp.within(1)}, epsilon=1.0, proof=False)
def laplace(x: float):
    return LAPLACE(x)
