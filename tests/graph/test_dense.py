import pytest
import torch
import torch.nn.functional as F

from fairsweep.graph.dense import LARGE, LONG, TALL, dense, each_dense, summed_products
from tests.replaying import as_on_a_gpu


@pytest.mark.parametrize("biased", [True, False])
@pytest.mark.parametrize(
    ("rows", "inputs", "outputs"),
    [(LONG // 4, 5, 1), (9, 5, 3), (LARGE // 2000, 20, 101), (LARGE // 2000, 101, 20)],
)
def test_every_kernel_equals_a_linear_layer_in_double_precision(rows, inputs, outputs, biased):
    torch.manual_seed(0)
    parts = [torch.randn(inputs, rows).T, torch.randn(outputs, inputs), torch.randn(outputs)]
    upstream, results = torch.randn(rows, outputs), []
    for layer, dtype in ((dense, torch.float32), (F.linear, torch.float64)):
        own = [part.to(dtype).detach().requires_grad_() for part in parts[: 2 + biased]]
        out = layer(*own).mul_(2)  # callers change the result in place
        results.append([out, *torch.autograd.grad(out, own, upstream.to(dtype))])
    torch.testing.assert_close(*results, check_dtype=False, rtol=1e-4, atol=2e-3)


def test_a_gpu_s_products_of_tall_matrices_equal_the_batched_ones():
    torch.manual_seed(0)
    shapes = (2, TALL, 3), (2, 4, 3), (4,)
    x, weights, bias = inputs = [torch.randn(s, dtype=float, requires_grad=True) for s in shapes]
    with as_on_a_gpu():
        found = each_dense(*inputs)
        gradients = torch.autograd.grad(found.sin().sum(), inputs)
        torch.testing.assert_close(summed_products(x, found), x.mT @ found)
    wanted = x @ weights.mT + bias
    torch.testing.assert_close(found, wanted)
    torch.testing.assert_close(gradients, torch.autograd.grad(wanted.sin().sum(), inputs))
