import doctest
import json
import multiprocessing
import pickle
import re
import subprocess
import sys
from pathlib import Path

import nc
import numpy as np
import pytest

ROOT = Path(__file__).parents[2]
SCALE = "const BY = 2.0; kernel scale(n: size, x: [f64; n]) -> [f64; n] { x * BY }"


def command(*words):
    return subprocess.run(
        [sys.executable, "-m", "nc", *map(str, words)],
        check=True,
        capture_output=True,
        text=True,
    ).stdout


def test_a_library_describes_itself_even_after_it_is_replaced(tmp_path):
    source, library = tmp_path / "k.nc", tmp_path / "libk.so"
    source.write_text(SCALE)
    modules = []
    for by in [3.0, 4.0]:
        command("compile", source, "-o", library, "--prefix", "my_", f"-DBY={by}")
        modules.append(nc.load(library))
    modules.append(nc.load(source, defines={"BY": 5.0}, fp_model="fast"))
    assert [module.scale([1.0])[0] for module in modules] == [3, 4, 5]
    whole = library.read_bytes()
    for bad, cause in [
        (whole[:5000], "damaged"),
        (whole.replace(b'"version":1', b'"version":2'), "version 2"),
        (Path(np._core._multiarray_umath.__file__).read_bytes(), "does not describe"),
    ]:
        library.write_bytes(bad)
        with pytest.raises(nc.Error, match=f"libk.so.*{cause}"):
            nc.load(library)


def test_kernels_and_modules_pickle():
    module = nc.compile(SCALE)
    assert pickle.loads(pickle.dumps(module)).scale([2.0])[0] == 4
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        assert [y.tolist() for y in pool.map(module.scale, [[1.0], [2.0, 3.0]])] == [
            [2],
            [4, 6],
        ]


def test_reports_are_data_text_and_pages(tmp_path):
    module = nc.compile(
        "kernel k(x: f64 in -1.0..=2.0) -> f64 { 1.0 / x } // <b>",
        fp_check="exceptions",
    )
    assert module.k(0.0) == np.inf
    assert [event["kind"] for event in nc.fp_report(module).data["events"]] == [
        "div_zero",
        "pos_inf",
    ]
    report = nc.analyze(module, no_search=True)
    assert report.data["kernels"][0]["outputs"][0][
        "abs_error"
    ] is None and "kernel k" in repr(report)
    assert report._repr_html_().count("<") == 2
    assert (
        nc.bench(nc.compile(SCALE), inputs={"n": 50}, time="1ms").data["points"][0][
            "operations"
        ]
        == 50
    )
    source = tmp_path / "k.nc"
    source.write_text(SCALE)
    assert (
        len(
            nc.tune(source, inputs={"n": 500}, evaluations=2).data["points"][0][
                "history"
            ]
        )
        == 2
    )
    assert nc.load(source).scale([1.0])[0] == 2 and (tmp_path / "k.tune.toml").exists()


def test_the_manual_and_the_docstring_are_right(monkeypatch):
    monkeypatch.chdir(ROOT)
    blocks = [
        block
        for page in [ROOT / "README.md", *ROOT.glob("docs/*.md")]
        for block in re.findall("```pycon\n(.*?)```", page.read_text(), re.DOTALL)
    ]
    results = doctest.DocTestRunner().run(
        doctest.DocTestParser().get_doctest(
            "".join([*blocks, nc.__doc__.split("\n\n")[1]]), {}, "docs", None, 0
        )
    )
    assert results.failed == 0 and results.attempted > 8


def test_map_blocks_runs_on_a_local_cluster():
    done = subprocess.run(
        [sys.executable, ROOT / "examples/blocks.py"],
        check=True,
        capture_output=True,
        text=True,
        timeout=300,
    )
    assert done.stdout == "1.0000\n"


def test_tuning_on_a_cluster_outlives_a_worker(tmp_path):
    import distributed

    (tmp_path / "part.nc").write_text("const BY = 2.0;")
    (tmp_path / "k.nc").write_text(
        'use "part.nc"; kernel k(n: size, x: [f64; n], y: out [f64; n]) { y[..] = x * BY; }'
    )
    np.save(tmp_path / "x.npy", np.ones(777))
    shared = [
        "--scheduler-file",
        tmp_path / "scheduler.json",
        "--host",
        "127.0.0.1",
        "--no-dashboard",
    ]
    dask = [sys.executable, "-m", "dask"]
    servers = [
        subprocess.Popen(
            [
                *dask,
                "scheduler",
                "--port",
                "0",
                "--dashboard-address",
                "127.0.0.1:0",
                *shared,
            ]
        )
    ]
    servers += [
        subprocess.Popen(
            [
                *dask,
                "worker",
                "--no-nanny",
                "--nthreads",
                "1",
                "--dashboard-address",
                "127.0.0.1:0",
                *shared,
            ]
        )
        for _ in range(2)
    ]
    try:
        with distributed.Client(
            scheduler_file=str(tmp_path / "scheduler.json"), timeout=120
        ) as client:
            client.wait_for_workers(2, timeout=120)
            words = [
                "tune",
                "k.nc",
                "x=x.npy",
                "--scheduler",
                client.scheduler.address,
                "--search=exhaustive",
                "--knobs=unroll,prefetch",
                "--budget=1h",
                "--json",
            ]
            with subprocess.Popen(
                [sys.executable, "-m", "nc", *words],
                cwd=tmp_path,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                text=True,
            ) as tuner:
                assert "schedules" in tuner.stderr.readline()
                servers[1].kill()
                output, errors = tuner.communicate(timeout=300)
    finally:
        for server in servers:
            server.kill()
            server.wait()
    assert tuner.returncode == 0, errors
    point = json.loads(output)["points"][0]
    assert (point["sizes"], point["failures"]) == ({"n": 777}, [])
    assert (
        len({json.dumps(trial["settings"]) for trial in point["history"]})
        == np.prod([len(values) for values in point["space"].values()])
        > 20
    )
