"""Time and peak memory of streamed fits: python -m experiments.bench_large [MILLIONS_OF_ROWS]

The files go to a temporary directory (about 45 MB per million rows), which is then removed.
The read time is that of the faster of two methods that decode the files and discard the rows.
Each measurement has a fresh process. Peak memory is that whole process's, as Linux reports it.
"""

import os
import re
import sys
import tempfile
import time
import warnings
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.dataset as ds
import pyarrow.parquet as pq

import binwright as bw
from experiments.timing import SpeedComparison

FILE_ROWS = 1_000_000
PEER_ROWS = 2**18  # the peer would need far too long for the whole table
BATCH_ROWS = 2**17
TEXT_COLUMNS = ["grade", "region"]


def make_loans(row_count: int, seed: int) -> pa.Table:
    """Ten features, of which one is pure noise, and the target."""
    rng = np.random.default_rng(seed)
    risk = rng.standard_normal(row_count)

    def sample_noisy_risk(noise: float) -> Any:
        return (risk + noise * rng.standard_normal(row_count)) / np.hypot(1, noise)

    def make_text_column(codes: Any, count: int) -> pa.Array:
        return pa.array([f"level {code}" for code in range(count)]).take(codes)

    return pa.table(
        {
            "income": pa.array(
                np.exp(10.5 - sample_noisy_risk(2) / 2), mask=rng.random(row_count) < 0.1
            ),
            "balance": np.round(np.exp(8 + sample_noisy_risk(4)), 2),
            "utilisation": np.maximum(0.3 + sample_noisy_risk(1) / 3, 0).astype(np.float32),
            "model": sample_noisy_risk(0.5),
            "noise": rng.random(row_count),
            "age": np.clip(45 - 12 * sample_noisy_risk(3), 18, 90).astype(np.int32),
            "bureau": np.clip(680 - 60 * sample_noisy_risk(1), 300, 850).astype(np.int32),
            "arrears": np.maximum(2 * sample_noisy_risk(1.5), 0).astype(np.int32),
            "grade": make_text_column(
                np.clip(3.5 + 1.5 * sample_noisy_risk(1), 0, 6).astype(int), 7
            ),
            "region": make_text_column(
                np.clip(25 + 10 * sample_noisy_risk(10), 0, 49).astype(int), 50
            ),
            "bad": (rng.random(row_count) < 1 / (1 + np.exp(2.5 - risk))).astype(np.int8),
        }
    )


def write_dataset(directory: Path, file_count: int) -> None:
    """Write `file_count` files, the first tenth of them in the subdirectory `tenth`."""
    (directory / "tenth").mkdir(parents=True)

    def write_file(index: int) -> None:
        parent = directory / "tenth" if index < max(file_count // 10, 1) else directory
        pq.write_table(make_loans(FILE_ROWS, index), parent / f"part-{index:04}.parquet")

    with ThreadPoolExecutor(2) as pool:
        list(pool.map(write_file, range(file_count)))


def fit_out_of_core(path: Path) -> dict[str, float]:
    return {name: binning.iv for name, binning in bw.fit_large(path, "bad").binnings_.items()}


def fit_card_out_of_core(path: Path) -> None:
    bw.fit_large_scorecard(path, "bad")


def fit_in_memory(path: Path) -> dict[str, float]:
    table = pq.read_table(path)
    fitted = bw.WoEBinner().fit(table.drop_columns("bad"), table["bad"])
    return {name: binning.iv for name, binning in fitted.binnings_.items()}


def scan_dataset(path: Path) -> None:
    for _ in ds.dataset(path).to_batches(batch_size=BATCH_ROWS):
        pass


def read_by_file(path: Path) -> None:
    def read_file(file: Path) -> None:
        batches = pq.ParquetFile(file, read_dictionary=TEXT_COLUMNS).iter_batches(
            BATCH_ROWS, use_threads=False
        )
        for _ in batches:
            pass

    with ThreadPoolExecutor(os.process_cpu_count()) as pool:
        list(pool.map(read_file, path.rglob("*.parquet")))


def fit_peer_sketch(path: Path) -> None:
    from optbinning import BinningProcessSketch

    file = pq.ParquetFile(path)
    names = [name for name in file.schema_arrow.names if name != "bad"]
    process = BinningProcessSketch(
        names, max_n_bins=6, min_bin_size=0.05, categorical_variables=TEXT_COLUMNS
    )
    for batch in file.iter_batches(BATCH_ROWS):
        frame = batch.to_pandas()
        process.add(
            frame[names].astype(dict.fromkeys(TEXT_COLUMNS, object)), frame["bad"].to_numpy()
        )
    process.solve()


def _measure_call(
    function: Callable[[Path], Any], path: Path, warm_up_path: Path
) -> tuple[float, float, Any]:
    with warnings.catch_warnings(action="ignore"):
        function(warm_up_path)
        start = time.perf_counter()
        result = function(path)
    seconds = time.perf_counter() - start
    (kilobytes,) = re.findall(r"VmHWM:\s+(\d+)", Path("/proc/self/status").read_text())
    return seconds, int(kilobytes) / 1024, result


def main(file_count: int) -> None:
    with tempfile.TemporaryDirectory() as temporary_directory:
        full_path, peer_path, warm_up_path = (
            Path(temporary_directory, name) for name in ("all", "small.pq", "tiny.pq")
        )
        write_dataset(full_path, file_count)
        pq.write_table(make_loans(PEER_ROWS, 0), peer_path)
        pq.write_table(make_loans(20_000, 0), warm_up_path)

        def measure_in_subprocess(
            function: Callable[[Path], Any], path: Path
        ) -> tuple[float, float, Any]:
            with ProcessPoolExecutor(1) as executor:
                return executor.submit(_measure_call, function, path, warm_up_path).result()

        measure_in_subprocess(
            fit_out_of_core, peer_path
        )  # compiles the kernels, if they are not yet cached
        print(f"{'rows':>12} {'fit':>8} {'read':>8} {'multiple':>9} {'peak':>9}")
        iv_by_path = {}
        for path in full_path / "tenth", full_path:
            seconds, peak, iv_by_path[path] = measure_in_subprocess(fit_out_of_core, path)
            read_seconds = min(
                measure_in_subprocess(read_function, path)[0]
                for read_function in (scan_dataset, read_by_file)
            )
            print(
                f"{ds.dataset(path).count_rows():>12,} {seconds:>6.2f} s {read_seconds:>6.2f} s "
                f"{seconds / read_seconds:>8.1f}x {peak:>5.0f} MiB"
            )
        for path in iv_by_path:
            seconds, peak, _ = measure_in_subprocess(fit_card_out_of_core, path)
            row_count = ds.dataset(path).count_rows()
            print(f"{row_count:>12,} {seconds:>6.2f} s {peak:>24.0f} MiB  scorecard")
        expected = measure_in_subprocess(fit_in_memory, full_path / "tenth")[2]
        shares = {name: iv / expected[name] for name, iv in iv_by_path[full_path / "tenth"].items()}
        worst_feature = min(shares, key=shares.__getitem__)
        print(
            f"minimum share of a loaded fit's IV, on the tenth: "
            f"{shares[worst_feature]:.3%} ({worst_feature})"
        )
        times = (
            measure_in_subprocess(fit_out_of_core, peer_path)[0],
            measure_in_subprocess(fit_peer_sketch, peer_path)[0],
        )
        print(
            SpeedComparison(
                f"fit_large, {PEER_ROWS:,} rows", "BinningProcessSketch", *times, target=10
            )
        )


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 50)
