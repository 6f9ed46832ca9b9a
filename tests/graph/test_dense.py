import pytest
import torch
import torch.nn.functional as F

from fairsweep.graph.dense import LARGE, LONG, dense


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
