import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import binwright as bw
from binwright.core.periods import calendar_labels
from binwright.large.parquet import ParquetTable
from tests.large.tables import (
    EDGE_CASE_KINDS,
    ROLES,
    assert_counts_are_exact,
    assert_matches_loaded_fit,
    fit_in_memory,
    make_edge_case_table,
    make_loans,
    write_files,
)

LOANS = make_loans(60_000)


@pytest.fixture(scope="module")
def directory(tmp_path_factory):
    return write_files(LOANS, tmp_path_factory.mktemp("large") / "loans", row_group_size=7_000)


def fit_loans(source, **options):
    return bw.fit_large(source, "bad", drop=ROLES, **options)


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"special": [-9, "G", 18], "closed": "left"},
        {"weights": "weight", "max_pvalue": 0.01},
        {"period": "issued", "max_reversal_z": 0},
        {"period": "issued", "weights": "weight", "special": [-9]},
        {"trend": "none", "max_bins": 10, "min_share": 0.01, "max_share": 0.3},
        {"candidates": 20},
        {"overrides": {"age": {"kind": "categorical"}, "income": {"max_bins": 2}}},
    ],
    ids=str,
)
def test_counts_and_iv_match_in_memory_fit(directory, options):
    large = fit_loans(directory, **options)
    assert_matches_loaded_fit(large, fit_in_memory(LOANS, **options))
    for binning in large.binnings_.values():
        assert_counts_are_exact(binning, LOANS, options.get("weights"), options.get("period"))


def test_only_columns_with_every_value_counted_have_a_bound(directory):
    fitted = fit_loans(directory).binnings_
    bounded = [name for name, binning in fitted.items() if binning.bound is not None]
    assert bounded == ["age", "grade"]
    assert fitted["income"].status == "optimal"


@pytest.mark.parametrize("closed", ["right", "left"])
@pytest.mark.parametrize("option", ["cuts", "candidates"])
def test_explicit_cuts_match_in_memory_fit(directory, option, closed):
    observed_values = {
        "income": LOANS["income"].drop_null()[:5],
        "ratio": LOANS["ratio"][:5].unique(),
    }
    overrides = {
        name: {option: np.sort(values.to_numpy())} for name, values in observed_values.items()
    }
    large, loaded = (
        fit_function(source, overrides=overrides, closed=closed).binnings_
        for fit_function, source in ((fit_loans, directory), (fit_in_memory, LOANS))
    )
    for name in overrides:
        assert (large[name].cuts, large[name].counts) == (loaded[name].cuts, loaded[name].counts)


@pytest.mark.parametrize(
    ("order", "file_count", "batch_rows", "n_jobs"),
    [("income", 7, 1_000, 3), ("bad", 4, 50_000, 1), ("grade", 1, 4_321, 2)],
)
def test_result_is_independent_of_order_files_batches_and_threads(
    directory, tmp_path, order, file_count, batch_rows, n_jobs
):
    options = {"weights": "weight", "period": "issued"}
    other = write_files(LOANS.sort_by(order), tmp_path / "sorted", file_count)
    table = ParquetTable(other, n_jobs=n_jobs, batch_rows=batch_rows)
    assert fit_loans(table, **options).to_json() == fit_loans(directory, **options).to_json()


@pytest.mark.parametrize(("weight_kind", "unit"), [("frequency", 1), ("sampling", 10 / 3)])
def test_weight_kind_sets_the_observation_weight(tmp_path, weight_kind, unit):
    table = LOANS[:5_000].drop_columns("weight")
    table = table.append_column("weight", [np.arange(5_000) % 3 * 2])
    options = {"weights": "weight", "weight_kind": weight_kind}
    large = fit_loans(write_files(table, tmp_path / "loans"), **options)
    assert large.binnings_["age"].totals.event_unit == pytest.approx(unit, rel=0.03)
    assert_matches_loaded_fit(large, fit_in_memory(table, **options))


def test_periods_of_timestamps_follow_the_local_calendar(tmp_path):
    hours = np.datetime64("2020-12-31T00", "s") + np.arange(2_000) % 48 * 3600
    issued = pa.array(hours).cast(pa.timestamp("s", "Asia/Tokyo"))
    table = LOANS[:2_000].drop_columns("issued").append_column("issued", issued)
    large = fit_loans(write_files(table, tmp_path / "loans"), period="issued", period_unit="month")
    loaded = bw.fit(table["age"], table["bad"], period=calendar_labels(issued, "month"))
    assert large.binnings_["age"].periods == ("2020-12", "2021-01")
    assert large.binnings_["age"].period_counts == loaded.period_counts


def test_edge_case_types_and_names_match_in_memory_fit(tmp_path):
    table = make_edge_case_table()
    large = bw.fit_large(write_files(table, tmp_path / "odd"), "bad", overrides=EDGE_CASE_KINDS)
    assert_matches_loaded_fit(large, fit_in_memory(table, overrides=EDGE_CASE_KINDS))
    assert large.binnings_["as text"].kind == "numerical"


def test_extreme_distributions_match_in_memory_iv(tmp_path):
    rng = np.random.default_rng(2)
    row_count = 100_000
    risk, uniform = rng.normal(size=row_count), rng.random(row_count)
    table = pa.table(
        {
            "narrow": np.where(
                uniform < 0.9, 1e9 + risk / 1e3, np.exp(30 * rng.normal(size=row_count))
            ),
            "tiny": risk * 1e-200,
            "huge": np.where(uniform < 0.01, np.inf, risk * 1e300),
            "spike": np.where(uniform < 0.6, 0.37, risk),
            "whole": (risk * 1e6).astype(np.int64),
            "noise": uniform,
            "bad": rng.random(row_count) < 1 / (1 + np.exp(2 - risk)),
        }
    )
    large = bw.fit_large(write_files(table, tmp_path / "awkward"), "bad")
    assert_matches_loaded_fit(large, fit_in_memory(table))
    for binning in large.binnings_.values():
        assert_counts_are_exact(binning, table)


def test_a_level_of_one_file_is_kept(tmp_path):
    directory = write_files(LOANS[:3_000], tmp_path / "loans")
    last = LOANS[:1].set_column(3, "grade", pa.array(["only here"]).dictionary_encode())
    pq.write_table(last, directory / "part-9.parquet")
    assert fit_loans(directory).binnings_["grade"].transform(["only here"], "index")[0] >= 0


def test_partition_directories_become_columns(tmp_path):
    table = LOANS[:5_000]
    pq.write_to_dataset(table, tmp_path / "loans", partition_cols=["grade", "bad"])
    (tmp_path / "loans" / "_SUCCESS").touch()
    assert_matches_loaded_fit(fit_loans(tmp_path / "loans"), fit_in_memory(table))


def test_narrower_and_empty_columns_are_widened(tmp_path):
    table = LOANS[:3_000].select(["age", "bad"])
    kinds = [pa.int16(), pa.float64(), pa.null()]
    for index, kind in enumerate(kinds):
        age = pa.nulls(3_000) if kind == pa.null() else table["age"].cast(kind)
        pq.write_table(table.set_column(0, "age", age), tmp_path / f"{index}.parquet")
    pq.write_table(pa.table({"other": pa.nulls(0)}), tmp_path / "empty.parquet")
    counts = bw.fit_large(tmp_path, "bad").binnings_["age"].table["count"]
    assert (counts.sum(), counts.iloc[-1]) == (9_000, 3_000)


@pytest.fixture
def pass_titles(monkeypatch):
    """The title of each pass that ran."""
    pass_titles, run_pass = [], ParquetTable.run_pass
    monkeypatch.setattr(
        ParquetTable,
        "run_pass",
        lambda *arguments: pass_titles.append(arguments[1].title) or run_pass(*arguments),
    )
    return pass_titles


def test_passes_do_not_grow_with_the_columns(tmp_path, pass_titles):
    for width in 1, 20:
        table = pa.table({f"x{n}": LOANS["income"] for n in range(width)} | {"bad": LOANS["bad"]})
        fitted = bw.fit_large(write_files(table, tmp_path / str(width)), "bad").binnings_
        assert [binning.counts for binning in fitted.values()] == [fitted["x0"].counts] * width
    assert pass_titles == ["Reading the target", "Counting"] * 2


@pytest.mark.parametrize(("quantile", "is_recounted"), [(None, False), (0.5, True)])
def test_special_value_needs_a_recount_only_inside_a_range(
    tmp_path, pass_titles, quantile, is_recounted
):
    income = LOANS["income"].fill_null(-999).to_numpy()
    special = -999 if quantile is None else np.quantile(income, quantile, method="lower")
    neighbours = np.nextafter(special, np.inf) if is_recounted else 1
    table = pa.table({"income": np.append(neighbours, income[1:]), "bad": LOANS["bad"]})
    large = bw.fit_large(write_files(table, tmp_path / "loans"), "bad", special=[special])
    assert ("Recounting" in pass_titles) == is_recounted
    assert_counts_are_exact(large.binnings_["income"], table)


def test_refinement_is_skipped_when_score_is_insensitive_to_cuts(tmp_path, pass_titles):
    table = make_loans(500_000).select(["income", "bad"])
    large = bw.fit_large(write_files(table, tmp_path / "loans"), "bad")
    assert pass_titles == ["Reading the target", "Counting"]
    assert large.binnings_["income"].iv >= 0.999 * fit_in_memory(table).binnings_["income"].iv


def test_refinement_finds_trend_constrained_cuts_of_weak_feature(tmp_path):
    row_count = 40_000
    rng = np.random.default_rng([row_count, 3])
    risk = rng.normal(size=row_count)
    bad = rng.random(row_count) < 1 / (1 + np.exp(2 - risk))
    # advance to a sample that needs refinement
    rng.random(row_count), rng.lognormal(size=row_count)
    table = pa.table({"weak": rng.normal(size=row_count) + risk / 100, "bad": bad})
    large = bw.fit_large(write_files(table, tmp_path / "loans"), "bad")
    assert large.binnings_["weak"].iv == pytest.approx(0.001282, rel=1e-3)
    assert_matches_loaded_fit(large, fit_in_memory(table))


def test_result_behaves_like_in_memory_binner(directory):
    large = bw.fit_large(directory, "bad", features=["grade", "age"], max_bins=3)
    frame = LOANS.select(["grade", "age"]).to_pandas()
    loaded = bw.WoEBinner(max_bins=3).fit(frame, LOANS["bad"])
    assert large.get_params() == loaded.get_params()
    assert np.array_equal(large.transform(frame), loaded.transform(frame))


@pytest.mark.filterwarnings("ignore:skipped column .*dates:binwright.BinwrightWarning")
def test_public_tables_match_in_memory_fit(each_real_table, tmp_path):
    table = pa.Table.from_pandas(each_real_table.X.assign(bad=each_real_table.y))
    large = bw.fit_large(write_files(table.sort_by("bad"), tmp_path / "real"), "bad")
    assert_matches_loaded_fit(large, fit_in_memory(table))


def test_bins_of_a_sample_are_recounted_on_the_whole(directory):
    sample_binnings = fit_in_memory(LOANS[:2_000], special=[-9]).binnings_
    assert (
        fit_loans(directory, overrides=sample_binnings).binnings_
        == fit_in_memory(LOANS, overrides=sample_binnings).binnings_
    )
