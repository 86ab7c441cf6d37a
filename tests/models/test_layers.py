"""Each layer against a calculation by hand, or one written separately from the paper."""

import math

import numpy as np
import pytest
import torch
from torch import nn
from torch.testing import assert_close

from mrc_core.models.parts.batch import character_codes
from mrc_core.models.parts.checkpoint import pack, unpack
from mrc_core.models.parts.layers import (
    BiLSTM,
    CharacterCNN,
    Highway,
    SequenceDropout,
    masked_mean,
    masked_softmax,
)
from mrc_core.models.parts.vectors import WordVectors


def test_masked_softmax_ignores_padding_and_zeroes_an_empty_row():
    scores = torch.tensor([[0.0, math.log(3), 99.0], [1.0, 2.0, 3.0]])
    mask = torch.tensor([[True, True, False], [False] * 3])
    assert_close(masked_softmax(scores, mask), torch.tensor([[0.25, 0.75, 0], [0, 0, 0]]))


def test_masked_mean():
    values = torch.tensor([[[1.0], [3.0], [50.0]]])
    assert masked_mean(values, torch.tensor([[True, True, False]])).item() == 2


def test_the_highway_gate_weights_the_new_value():
    layer = Highway(1)
    state = {
        "gate.weight": [[0.0]],
        "gate.bias": [math.log(3)],
        "transform.weight": [[2.0]],
        "transform.bias": [1.0],
    }
    layer.load_state_dict({name: torch.tensor(value) for name, value in state.items()})
    # g = 3/4: x = 2 gives 3/4 * 5 + 1/4 * 2, and x = -4 gives 3/4 * 0 + 1/4 * -4.
    assert_close(layer(torch.tensor([[2.0], [-4.0]])), torch.tensor([[4.25], [-1.0]]))


def test_character_cnn_takes_each_filters_best_window():
    torch.manual_seed(0)
    layer = CharacterCNN(400, 3, 4, 5)
    codes = character_codes("Al")
    letters = layer.embedding.weight[codes]
    windows = [
        (layer.convolution.weight * letters[i : i + 5].T).sum((1, 2)) + layer.convolution.bias
        for i in range(len(codes) - 4)
    ]
    assert_close(layer(torch.tensor([codes]))[0], torch.stack(windows).amax(0).clamp(min=0))


def test_bilstm_equals_torchs_packed_one():
    torch.manual_seed(0)
    layer, reference = BiLSTM(3, 4), nn.LSTM(3, 4, batch_first=True, bidirectional=True)
    ahead, behind = layer.directions()
    reference.load_state_dict(ahead | {f"{name}_reverse": value for name, value in behind.items()})
    values, lengths = torch.randn(3, 6, 3), torch.tensor([6, 1, 4])
    mask = torch.arange(6) < lengths[:, None]
    packed, (last, _) = reference(nn.utils.rnn.pack_padded_sequence(values, lengths, True, False))
    output = layer(values, mask)
    assert_close(output, nn.utils.rnn.pad_packed_sequence(packed, True)[0])
    assert_close(BiLSTM.final_states(output, mask), torch.cat(list(last), -1))


def test_sequence_dropout_uses_one_mask_for_all_positions():
    torch.manual_seed(0)
    dropped = SequenceDropout(0.5)(torch.ones(2, 5, 20))
    assert (dropped == dropped[:, :1]).all() and set(dropped.unique().tolist()) == {0, 2}


def test_a_word_is_the_normalised_sum_of_its_pieces():
    table = np.array([[1, 1], [3, 0], [0, 4]], dtype=np.float32)
    vectors = WordVectors(["[UNK]", "play", "##ing"], table, pieces=True)
    assert vectors.lookup(["", "Playing", "play"]) == pytest.approx(
        np.array([[0, 0], [3, 4], [5, 0]])
    )
    assert [vectors.knows(word) for word in ("Play", "playing", "🦦")] == [True, False, False]


def test_int8_storage_is_within_half_a_step_of_each_row():
    torch.manual_seed(0)
    weight = torch.randn(200, 100) * torch.logspace(-3, 1, 200)[:, None]
    packed = pack({"w": weight}, int8=True)
    assert packed["w"].dtype == torch.int8
    assert ((unpack(packed)["w"] - weight).abs() <= weight.abs().amax(1, True) / 253).all()
