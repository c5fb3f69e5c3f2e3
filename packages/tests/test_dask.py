import os
import runpy
import signal
from pathlib import Path

import dask.array as da
import numpy as np
from dask.distributed import Client, WorkerPlugin
from numpy.lib.stride_tricks import sliding_window_view

EXAMPLE = Path(__file__).resolve().parents[2] / "examples/dask_blur.py"


def test_the_blur_is_right_though_a_worker_is_killed_on_the_way(tmp_path):
    image, mark = np.random.default_rng(1).random((500, 700), np.float32), tmp_path / "killed"

    class Killer(WorkerPlugin):
        """Kills the first worker that has finished two blocks, whose results are then lost."""

        blocks = 0

        def transition(self, key, start, finish, **_):
            self.blocks += (start, finish) == ("executing", "memory") and "blur_block" in str(key)
            if self.blocks == 2:
                try:
                    mark.touch(exist_ok=False)
                except FileExistsError:
                    return
                os.kill(os.getpid(), signal.SIGKILL)

    blurred = runpy.run_path(str(EXAMPLE))["blur"](da.from_array(image, chunks=128), radius=2)
    with Client(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None) as client:
        client.register_plugin(Killer())
        found = blurred.compute(optimize_graph=False)

    assert mark.exists()
    expected = sliding_window_view(np.pad(image, 2, "edge"), (5, 5)).mean(axis=(2, 3))
    np.testing.assert_allclose(found, expected, rtol=1e-5)
