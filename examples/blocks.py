"""Filters the rows of a large array, a block on each worker of a local Dask cluster."""

from pathlib import Path
from typing import Any

import dask.array
import distributed
import nc

da: Any = dask.array
cluster: Any = distributed

SOURCE = Path(__file__).with_name("softmax.nc")

if __name__ == "__main__":
    kernels = nc.load(SOURCE, fp_model="fast")
    with cluster.Client(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
    ):
        scores = da.random.default_rng(0).random(
            (4000, 500), dtype="float32", chunks=(500, -1)
        )
        shares = scores.map_blocks(kernels.softmax, meta=scores._meta)
        print(f"{shares.sum(axis=1).mean().compute():.4f}")
