"""Writes one log in several formats, and prints the best times of other readers as JSON."""
import json
import sys
import timeit

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.feather as feather
import pyarrow.parquet as parquet

folder, rows = sys.argv[1], int(sys.argv[2]) // 16 * 16
random = np.random.default_rng(0)
log = pd.DataFrame({"run": np.arange(rows) // 16, "step": np.arange(rows) % 16})
for name in ["px", "vx", "py", "vy", "ux", "uy"]:
    log[name] = random.normal(size=rows)
log.loc[log.step == 15, ["ux", "uy"]] = np.nan
table = pa.Table.from_pandas(log, preserve_index=False)


def best(read, path, repeats):
    return min(timeit.repeat(lambda: read(path), number=1, repeat=repeats))


def read_ipc(path):
    return pl.read_ipc(open(path, "rb").read())  # polars would otherwise map the file and read nothing


cases = [
    ("Arrow", "log.arrow", lambda p: feather.write_feather(table, p, "uncompressed"), "pyarrow", feather.read_table, read_ipc),
    ("Feather, LZ4", "lz4.feather", lambda p: feather.write_feather(table, p, "lz4"), "pyarrow", feather.read_table, pl.read_ipc),
    ("Feather, ZSTD", "zstd.feather", lambda p: feather.write_feather(table, p, "zstd"), "pyarrow", feather.read_table, pl.read_ipc),
    ("Parquet", "log.parquet", lambda p: parquet.write_table(table, p), "pyarrow", parquet.read_table, pl.read_parquet),
    ("CSV", "log.csv", lambda p: pl.from_arrow(table).write_csv(p), "pandas", pd.read_csv, pl.read_csv),
]
results = []
for label, name, write, peer, read, read_polars in cases:
    path = f"{folder}/{name}"
    write(path)
    results.append({"Format": label, "Path": path, "Peer": peer, "Load": best(read, path, 5),
                    "Polars": best(read_polars, path, 5)})
json.dump(results, sys.stdout)
