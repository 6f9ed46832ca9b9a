import pytest
import torch

from fairsweep.backbones.dropout import QuickDropout
from fairsweep.backbones.gcn import TwoLayerGCN
from tests.graphs import double_precision, on_cpu, small_dataset


@pytest.mark.parametrize("rate", [0.0, 0.1, 0.5, 0.99])
def test_entries_drop_independently_at_the_rate_and_the_rest_make_up_for_them(rate):
    torch.manual_seed(0)
    dropout, ones = QuickDropout(rate), torch.ones(30001, 7)
    out = dropout(ones)
    dropped = (out == 0).float()
    assert dropped.mean() == pytest.approx(rate, abs=0.005)
    assert (dropped[:, 1:] * dropped[:, :-1]).mean() == pytest.approx(rate**2, abs=0.005)
    assert out[out > 0].unique().item() == pytest.approx(1 / (1 - rate))
    assert dropout.eval()(ones).equal(ones)


@pytest.mark.parametrize("folded", [True, False])
@double_precision()
def test_two_layers_with_dropout_equal_the_steps_taken_one_by_one(folded):
    torch.manual_seed(0)
    graph, net = on_cpu(small_dataset()), TwoLayerGCN(7, width=8, dropout=0.3)
    view, rows, head = graph.view, graph.train.rows, torch.nn.Linear(8, 2)

    def quick():
        return net.read_out(view, head.weight, head.bias, rows) if folded else head(net(view, rows))

    def stepwise():
        hidden = net.dropout(net.first(view).relu())
        return head(net.second.linear(view.edges.propagate(hidden, "symmetric")))[rows]

    results = []
    for scores in (quick, stepwise):
        torch.manual_seed(1)
        out = scores()
        results.append([out, *torch.autograd.grad(out.square().sum(), list(net.parameters()))])
    torch.testing.assert_close(*results)
