import numpy as np
import pytest
import torch
import torch.nn.functional as F
from hypothesis import given
from hypothesis import strategies as st

from fairsweep.completion.network import Completion, Shape
from fairsweep.data.adjacency import Adjacency


@pytest.mark.parametrize("elu", [False, True])
@given(seed=st.integers(0, 1000), edges=st.integers(0, 60), rate=st.floats(0, 1))
def test_attention_over_edges_equals_the_dense_formula(elu, seed, edges, rate):
    rng, nodes = np.random.default_rng(seed), 20
    torch.manual_seed(seed)
    pairs, observed = rng.integers(nodes, size=(2, edges)), rng.random(nodes) >= rate
    observed[0] = True
    x, topology = torch.randn(nodes, 5), torch.randn(nodes, 3)
    network = Completion(5, Shape(width=4, topology_width=3, elu=elu))

    codes, projected = network.encoder(x), topology @ network.projection
    scores = F.leaky_relu(projected @ network.affinity @ projected.T, 0.2)
    linked = torch.zeros(nodes, nodes, dtype=bool)
    linked[pairs[0], pairs[1]] = linked[pairs[1], pairs[0]] = True
    weights = scores.where(linked, -1e30)[:, observed].softmax(1)  # even, where none is linked
    completed = F.elu(weights @ codes[observed]) if elu else weights @ codes[observed]
    expected = codes.where(torch.tensor(observed)[:, None], completed)
    network.settle(x, observed)
    found = network(x, observed, Adjacency.from_pairs(pairs, nodes), topology)
    torch.testing.assert_close(found, expected, atol=1e-4, rtol=1e-4)
