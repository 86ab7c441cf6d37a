import pytest
import torch
from torch.testing import assert_close

from mrc_core.models.mv_lstm import MVLSTM, MVLSTMConfig, k_max
from mrc_core.models.parts.batch import make_batch
from mrc_core.models.parts.probe import Recorder
from mrc_core.training.ranking import hinge_loss
from samples import small_vectors

PAIR = (["who", "is", "up"], ["Al", "is", "up", "now"])
FORMS = ["cosine", "bilinear", "tensor"]


def build(form):
    torch.manual_seed(0)
    network = MVLSTM(MVLSTMConfig(form, 6, hidden=3, k=3, slices=2, dense=4)).eval()
    for weight in network.parameters():
        weight.data += 0.2 * torch.randn_like(weight)
    return network


def cell(form, layer, c, u, v):
    if form == "cosine":
        return u @ v / u.norm() / v.norm()
    bilinear = u @ (layer.matrices[c] / 6) @ v + layer.bias[c, 0, 0]
    return (
        bilinear if form == "bilinear" else (bilinear + layer.linear[c] @ torch.cat([u, v])).relu()
    )


@pytest.mark.parametrize("form", FORMS)
def test_each_form_one_cell_at_a_time(form):
    network, batch = build(form), make_batch([PAIR], small_vectors())
    x, y = (
        network.encoder(batch.vectors[rows], rows != 0)[0]
        for rows in (batch.questions, batch.passages)
    )
    slices = range(2 if form == "tensor" else 1)
    cells = torch.tensor(
        [[[cell(form, network.interaction, c, u, v).item() for v in y] for u in x] for c in slices]
    )
    pooled = torch.tensor(
        [value for own in cells for value in sorted(own.flatten().tolist())[:-4:-1]]
    )
    recorder = Recorder(["interaction"])
    assert_close(network(batch, recorder), network.output(network.dense(pooled).relu()))
    assert_close(recorder.values["interaction"][0], cells)


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("pair", [PAIR, (["who"], ["Al"])])
def test_alone_equals_batched(form, pair):
    network, longer = build(form), (["now"] * 7, ["up", "is"] * 5)
    alone, batched = (
        network(make_batch(pairs, small_vectors())) for pairs in ([pair], [longer, pair])
    )
    assert_close(batched[1], alone[0])


def test_k_max_covers_the_whole_matrix_and_no_padding():
    interaction = torch.tensor([[[[-3.0, -1.0, 0.0], [-2.0, -4.0, 9.0]]]])
    mask = torch.tensor([[[True, True, False]] * 2])
    values, cells = k_max(interaction, mask, k=5, width=5)
    assert (values[0, 0].tolist(), cells[0, 0].tolist()) == ([-1, -2, -3, -4, 0], [1, 3, 0, 4, -1])
    assert k_max(interaction, mask, k=2, width=3)[0][0, 0].tolist() == [-1, -2, 0]


def test_hinge_loss():
    assert hinge_loss(torch.tensor([2.0, 0.0, 1.5, 3.0])).item() == pytest.approx((0 + 0.5 + 2) / 3)
