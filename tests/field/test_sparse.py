import numpy as np

from sculpt.field.lattice import BAND
from sculpt.field.sparse import Sparse


def test_every_quad_comes_back_bit_for_bit():
    values = np.array([BAND, -BAND, np.nextafter(np.float32(BAND), np.float32(0)), 0.0, -0.0, 1e-45], np.float32)
    samples = values[np.indices([len(values)] * 4).reshape(4, -1).T].ravel()
    assert Sparse(samples).samples().tobytes() == samples.tobytes()


def test_air_and_solid_take_a_byte_a_quad():
    samples = np.repeat(np.array([BAND, 1, -BAND], np.float32), [400, 4, 400])
    assert Sparse(samples).nbytes == 201 + 16
