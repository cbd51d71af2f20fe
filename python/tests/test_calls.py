import array
import inspect
import pickle
import subprocess
import sys
import threading

import nc
import numpy as np
import pytest

SOURCE = """
struct Body { x: f32, id: u8, v: [f64; 2] }
/// Adds a multiple of x to y.
kernel saxpy(n: size, a: f32, x: [f32; n], y: mut [f32; n]) { y[..] += a * x; }
kernel product(m: size, k: size, n: size, a: [f64; m, k], b: [f64; k, n], c: out [f64; m, n]) {
    for i in 0..m, j in 0..n { c[i, j] = sum(a[i] * b[.., j]); }
}
kernel steps(n: size, x: [i32; n + 1]) -> ([i32; n], i32) { (x[1..] - x[..n], x[n]) }
kernel halves(n: size, x: [i32; n / 2]) -> i64 { n }
kernel double(m: size, n: size, s: i64, t: i64, a: mut [f64; m, n] stride(s, t)) { a[..] *= 2.0; }
kernel columns(m: size, n: size, ld: size, a: [f64; m, n] stride(1, ld), b: out [f64; m, n] stride(1, ld)) { b[..] = a + 1.0; }
kernel scalars(z: c64, h: f16, b: bf16, q: fix<8, 8>, on: bool, k: u8) -> (c64, f16, bf16, fix<8, 8>, bool, u8) { (z * z, h + h, b + b, q + q, !on, k) }
kernel push(n: size, bodies: mut [Body; n]) { for i in 0..n { bodies[i].v[1] += bodies[i].x as f64; } }
kernel pick(n: size, x: [f32; n], at: i64) -> f32 { if at == 99 { fail 3; } x[at] }
kernel spin(rounds: i64, flag: mut [i64; 1]) -> u64 {
    let mut h = 1u64;
    flag[0] = 1;
    for i in 0..rounds { h = h * h + 3; }
    h
}
"""


@pytest.fixture(scope="module")
def m():
    return nc.compile(SOURCE)


def floats(*values):
    return np.array(values, np.float32)


class Foreign:
    """It offers DLPack and nothing else."""

    def __init__(self, own):
        self.__dlpack__, self.__dlpack_device__ = own.__dlpack__, own.__dlpack_device__


def test_any_array_is_updated_in_place(m):
    own = floats(10, 20)
    for y in [own, Foreign(own), memoryview(own), own.data]:
        assert m.saxpy(2.0, floats(1, 2), y) is None
    assert own.tolist() == [18, 36]
    plain = array.array("f", [1, 1])
    m.saxpy(y=plain, x=[1, 2], a=3)
    assert list(plain) == [4, 7]


def test_outputs_are_allocated_or_named_and_inputs_may_lie_anyhow(m):
    a, b = np.arange(24.0).reshape(4, 6), np.arange(18.0).reshape(6, 3)
    odd = np.frombuffer(b"\0" + b.tobytes(), offset=1).reshape(6, 3)
    for left, right in [
        (a, b),
        (np.asfortranarray(a), odd),
        (a[::-1, ::2], b[::2].astype(">f8")),
        (a[:0], b),
        (np.broadcast_to(a[0], (2, 6)), b),
    ]:
        np.testing.assert_array_equal(m.product(left, right), left @ right)
    c = np.empty((4, 3))
    assert m.product(a, b, c=c) is c
    np.testing.assert_array_equal(c, a @ b)


def test_sizes_are_solved_for_or_named(m):
    steps, last = m.steps(np.array([1, 4, 9], np.int32))
    assert (steps.tolist(), last) == ([3, 5], 9)
    assert m.steps(np.array([-4], np.int32))[1] == m.steps([-4])[1] == -4
    with pytest.raises(ValueError, match="`x` has length 0"):
        m.steps(np.zeros(0, np.int32))
    assert m.halves([1, 2], n=5) == 5
    with pytest.raises(ValueError, match="do not determine `n`"):
        m.halves([1, 2])


def test_a_size_that_no_input_has_may_go_in_order():
    fill = nc.compile(
        "kernel fill(n: size, lambda: f32, y: out [f32; n]) { y[..] = lambda; }"
    ).fill
    assert [
        y.tolist() for y in [fill(2, 5), fill(5, n=2), fill(lambda_=5, y=floats(0, 0))]
    ] == [[5, 5]] * 3


def test_a_size_that_comes_from_a_stride_must_suit_the_shapes():
    module = nc.compile(
        "kernel k(n: size, x: [f64; n / 2], a: [f64; 2] stride(n)) -> f64 { sum(x) + sum(a) }"
    )
    assert module.k(np.ones(2), np.ones(10)[::5]) == 4
    with pytest.raises(ValueError, match="`x` has length 2"):
        module.k(np.ones(2), np.ones(100)[::50])


def test_strides_follow_views(m):
    whole, expected = np.ones((4, 6)), np.ones((4, 6))
    for view in [np.s_[::-2, 1::2], np.s_[1:2, ::-1], np.s_[:, 3:4]]:
        m.double(whole[view].T)
        expected[view] *= 2
    np.testing.assert_array_equal(whole, expected)
    a, larger = np.arange(6.0).reshape(2, 3), np.zeros((5, 3), order="F")
    np.testing.assert_array_equal(m.columns(a), a + 1)
    m.columns(np.asfortranarray(a), b=larger[:2])
    np.testing.assert_array_equal(larger, np.vstack([a + 1, np.zeros((3, 3))]))


def test_every_kind_of_scalar_and_structs(m):
    assert m.scalars(1 + 2j, 0.25, 1.5, -1.25, True, 255) == (
        -3 + 4j,
        0.5,
        3.0,
        -2.5,
        False,
        255,
    )
    bodies = np.array(
        [(2, 7, [0, 1])],
        np.dtype([("x", "f4"), ("id", "u1"), ("v", "f8", 2)], align=True),
    )
    m.push(bodies)
    assert bodies["v"].tolist() == [[0, 3]]
    with pytest.raises(OverflowError, match="`k: u8`"):
        m.scalars(0, 0, 0, 0, True, 256)


@pytest.mark.parametrize(
    ("x", "y", "error", "cause"),
    [
        (
            np.ones(2),
            floats(1, 2),
            TypeError,
            "`x: .*needs float32, but the array holds float64",
        ),
        (floats(1), floats(1, 2), ValueError, "`y` has length 2"),
        (floats([1, 2]), floats(1, 2), ValueError, "`x` is .* has shape"),
        (floats(1, 2), floats(1, 2, 3, 4)[::2], ValueError, "`y: .*in place"),
        (
            floats(1, 2),
            np.frombuffer(bytes(8), np.float32),
            ValueError,
            "`y: .*read-only",
        ),
        (floats(1, 2), floats(1, 2).astype(">f4"), TypeError, "`y: "),
        (floats(1, 2), [1.0, 2.0], TypeError, "`y: .*not a list"),
        ("12", floats(1, 2), TypeError, "`x: "),
        ([1j, 2], floats(1, 2), TypeError, "`x: .*complex"),
        (np.ma.masked_less(floats(1, 2), 2), floats(1, 2), TypeError, "mask"),
    ],
)
def test_a_wrong_argument_is_named(m, x, y, error, cause):
    with pytest.raises(error, match=cause):
        m.saxpy(1.0, x, y)


def test_statuses_and_compile_errors_are_exceptions(m):
    for at, status, cause in [(2, 2, "NC_ERR_BOUNDS"), (99, 259, "fail 3")]:
        with pytest.raises(nc.KernelError, match=cause) as caught:
            m.pick(floats(1, 2), at)
        assert pickle.loads(pickle.dumps(caught.value)).status == status
    with pytest.raises(nc.CompileError, match=r"1 \| kernel k\(\) -> f32 \{ oops \}"):
        nc.compile("kernel k() -> f32 { oops }")
    with pytest.raises(ValueError, match="--speed"):
        nc.compile(SOURCE, speed=11)
    with pytest.raises(TypeError, match="`y: .* is missing"):
        m.saxpy(1.0, floats(1))


def test_a_kernel_documents_itself(m):
    assert (
        m.saxpy.__doc__.startswith("Adds a multiple of x to y.")
        and "y: mut [f32; n]" in m.saxpy.__doc__
    )
    assert (
        str(inspect.signature(m.product)) == "(a, b, *, m=None, k=None, n=None, c=None)"
    )


def test_other_threads_run_during_a_call():
    # A kernel that held the lock would keep this one from ever seeing its first store, and the process from ending.
    script = f"""
import nc, numpy, os, threading
flag = numpy.zeros(1, "i8")
threading.Thread(target=nc.compile({SOURCE!r}).spin, args=(2**60, flag)).start()
while not flag[0]: pass
os._exit(0)"""
    subprocess.run([sys.executable, "-c", script], check=True, timeout=120)


def test_threads_share_a_kernel(m):
    totals = [floats(0) for _ in range(4)]
    threads = [
        threading.Thread(
            target=lambda y=y: [m.saxpy(1, floats(1), y) for _ in range(500)]
        )
        for y in totals
    ]
    for action in [threading.Thread.start, threading.Thread.join]:
        for thread in threads:
            action(thread)
    assert [total[0] for total in totals] == [500] * 4
