import numpy as np
import pytest
from numba import njit
from scipy import special, stats

from neurogen_ros.compiled import arithmetic
from neurogen_ros.compiled.lanes import WIDTH, allocate, gather, rows, to_floats
from neurogen_ros.compiled.workers import Workers

pytestmark = pytest.mark.kernels


@njit
def _functions(values, out):
    for row in range(len(values)):
        value = rows(values)[row]
        rows(out)[0, row], rows(out)[1, row] = arithmetic.sin_cos(value)
        rows(out)[2, row] = arithmetic.logistic(value * 60.0)


@njit
def _noise(keys, out):
    for counter in range(out.shape[1]):
        rows(out)[0, counter], rows(out)[1, counter] = arithmetic.noise_pair(rows(keys)[0], counter)


@njit(boundscheck=True)
def _look_up(table, indices, out):
    rows(out)[0] = to_floats(gather(table, rows(indices)[0]))


def test_elementary_functions_match_numpy_and_scipy():
    values, out = allocate(100), allocate(3, 100)
    values[:] = np.linspace(-np.pi / 2, np.pi / 2, values.size).reshape(values.shape)
    _functions(values, out)
    exact = values.astype(float)
    np.testing.assert_allclose(out[0], np.sin(exact), atol=6e-7, rtol=0)
    np.testing.assert_allclose(out[1], np.cos(exact), atol=6e-7, rtol=0)
    np.testing.assert_allclose(out[2], special.expit(60 * exact), atol=2e-7, rtol=0)


def test_arithmetic_is_compiled_to_whole_vectors():
    _functions(allocate(1), allocate(3, 1))
    code = _functions.inspect_llvm(_functions.signatures[0])
    assert f"llvm.fma.v{WIDTH}f32" in code
    assert "fmul float" not in code


def test_noise_is_triangular_and_uncorrelated():
    keys, out = allocate(1, dtype=np.uint32), allocate(2, 4000)
    keys[0] = np.arange(WIDTH)  # neighbouring keys are the hardest case
    _noise(keys, out)
    assert out.mean() == pytest.approx(0, abs=0.01)
    assert out.std() == pytest.approx(1, abs=0.01)
    limit = arithmetic.NOISE_LIMIT
    assert stats.kstest(out.ravel(), stats.triang(0.5, -limit, 2 * limit).cdf).statistic < 0.006
    for a, b in (out[0], out[1]), (out[:, 1:], out[:, :-1]), (out[..., 1:], out[..., :-1]):
        assert abs(np.corrcoef(a.ravel(), b.ravel())[0, 1]) < 0.01


def test_gather_reads_each_lane_and_obeys_bounds_checks():
    table, indices, out = (
        np.arange(100, 200, dtype=np.uint32),
        allocate(1, dtype=np.uint32),
        allocate(1),
    )
    indices[0] = 3 * np.arange(WIDTH)
    _look_up(table, indices, out)
    assert out[0].tolist() == table[indices[0]].tolist()
    indices[0, 5] = 100
    with pytest.raises(IndexError):
        _look_up(table, indices, out)


@pytest.mark.parametrize(("count", "items"), [(1, 7), (2, 0), (3, 100), (8, 5)])
def test_workers_get_every_item_once(count, items):
    seen = []
    Workers(count).share(lambda _, indices: seen.extend(indices), items, least=1, most=4)
    assert sorted(seen) == list(range(items))
