from unittest import mock

import numpy as np
import torch
from hypothesis import given
from hypothesis import strategies as st

from fairsweep.data.adjacency import Adjacency
from fairsweep.graph import pattern
from fairsweep.graph.attention import attend
from fairsweep.graph.edges import Edges, MaskedEdges, Structure
from fairsweep.graph.view import View, propagated
from tests.graphs import double_precision
from tests.replaying import as_on_a_gpu


@st.composite
def views(draw):
    """Edges of any small graph with any entries dropped, and the dense matrix that they mean."""
    nodes = draw(st.integers(1, 9))
    pairs = draw(st.lists(st.tuples(*[st.integers(0, nodes - 1)] * 2), max_size=25))
    adjacency = Adjacency.from_pairs(np.array(pairs, dtype=int).reshape(-1, 2).T, nodes)
    dropped = draw(st.lists(st.integers(0, adjacency.entries - 1), unique=True))
    dense = torch.zeros(nodes, nodes)
    for one, other in pairs:
        dense[one, other] = dense[other, one] = 1
    for entry in dropped:
        dense[adjacency.targets[entry], adjacency.sources[entry]] = 0
    edges = Edges(Structure(adjacency, torch.device("cpu")), np.array(dropped, dtype=int))
    if draw(st.booleans()):  # as a GPU holds them, with long rows in pieces
        with as_on_a_gpu(), mock.patch.object(pattern, "PIECE", 2):
            structure = Structure(adjacency, torch.device("cpu"))
            _ = structure.rows._pieces, structure.rows.transposed._pieces
        edges = MaskedEdges(structure, edges.kept.to(dense.dtype))
    return edges, dense.fill_diagonal_(1)


def normalised(dense, norm):
    degree = dense.sum(1, keepdim=True)
    if norm == "sum_and_own":
        return dense + torch.eye(len(dense))
    return dense / {"sum": 1, "mean": degree, "symmetric": (degree * degree.T).sqrt()}[norm]


def noise(*shape):
    return torch.randn(shape, generator=torch.Generator().manual_seed(sum(shape)))


def some_rows(data, nodes):
    """All rows, or any in any order and with repeats."""
    rows = data.draw(st.none() | st.lists(st.integers(0, nodes - 1), max_size=12))
    return (None, slice(None)) if rows is None else (torch.tensor(rows, dtype=int), rows)


def with_gradients(output, inputs):
    return output, *torch.autograd.grad(output, inputs, noise(*output.shape))


@given(views(), st.sampled_from(["sum", "sum_and_own", "mean", "symmetric"]), st.data())
def test_product_and_gradient_equal_the_dense_ones(view, norm, data):
    edges, dense = view
    matrix, x = normalised(dense, norm), noise(len(dense), 3).requires_grad_()
    for rows, index in (some_rows(data, len(dense)) for _ in range(2)):
        found, expected = edges.propagate(x, norm, rows), matrix[index] @ x
        torch.testing.assert_close(with_gradients(found, x), with_gradients(expected, x))


@double_precision()
@given(views(), st.sampled_from([1, 30, 10_000]), st.data())
def test_attention_equals_a_dense_softmax_however_large_the_scores(view, size, data):
    edges, dense = view
    inputs = noise(len(dense), 3).requires_grad_(), (size * noise(2, len(dense))).requires_grad_()
    x, (as_source, as_target) = inputs
    rows, index = some_rows(data, len(dense))
    scores = torch.nn.functional.leaky_relu(as_source + as_target[:, None], 0.2) + dense.log()
    found, expected = attend(edges, *inputs, rows), scores.softmax(1)[index] @ x
    torch.testing.assert_close(with_gradients(found, inputs), with_gradients(expected, inputs))


@given(views())
def test_edge_list_holds_the_kept_entries_and_every_self_loop(view):
    edges, dense = view
    assert edges.edge_index.flip(0).T.tolist() == dense.nonzero().tolist()


@given(views())
def test_views_propagated_together_equal_the_dense_products(view):
    edges, dense = view
    whole = Edges(edges.structure)
    x, shift = noise(len(dense), 3), noise(3)
    products = propagated([View(x, whole), View(2 * x, edges, shift), View(x, edges)])
    products = products.transpose(0, 1)
    matrix = normalised(dense, "symmetric")
    torch.testing.assert_close(products[0, :, :3], whole.propagate(x, "symmetric"))
    torch.testing.assert_close(products[1, :, :3], matrix @ (2 * x + shift))
    torch.testing.assert_close(products[2, :, :3], matrix @ x)
    assert not products[..., 3:].any()


@given(views())
def test_a_kept_view_follows_each_new_shift_and_set_of_rows(view):
    edges, dense = view
    x, weight = noise(len(dense), 3), noise(2, 3)
    kept = View(x, edges).cached()
    for shift, rows in ((noise(3), torch.tensor([0])), (-noise(3), torch.tensor([len(x) - 1]))):
        expected = normalised(dense, "symmetric") @ (x + shift) @ weight.T
        found = kept.shifted(shift).convolve("symmetric", weight, None, rows)
        torch.testing.assert_close(found, expected[rows])


@given(views())
def test_rows_that_change_in_place_get_a_fresh_product(view):
    edges, dense = view
    x, weight, rows = noise(len(dense), 3), noise(2, 3), torch.tensor([0])
    kept = View(x, edges).cached()
    for _ in dense:
        torch.testing.assert_close(edges.propagate(x, "sum", rows), dense[rows] @ x)
        found = kept.convolve("sum", weight, None, rows)
        torch.testing.assert_close(found, dense[rows] @ x @ weight.T)
        rows += 1
