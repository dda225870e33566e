"""Every layer, loss and optimiser against PyTorch, in value and gradient, on the files that nn_cases.cpp writes."""

import os
import subprocess
from collections import defaultdict
from pathlib import Path

import numpy as np
import pytest
import torch
import torch.nn.functional as F
from torch.optim import lr_scheduler

BUILD = Path(os.environ.get("COTAN_BUILD", Path(__file__).resolve().parents[2] / "build/release"))
torch.set_default_dtype(torch.float64)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    path = tmp_path_factory.mktemp("cases")
    subprocess.run([BUILD / "tests/nn_cases"], cwd=path, check=True)
    return path


def read(path):
    sections = defaultdict(dict)
    with np.load(path) as archive:
        for entry in archive.files:
            section, name = entry.split("/")
            sections[section][name] = torch.from_numpy(archive[entry])
    return sections


def in_order(section):
    return [section[str(i)] for i in range(len(section))]


def assert_close(ours, theirs):
    torch.testing.assert_close(ours, theirs, rtol=1e-10, atol=1e-11)


def channels_first(function, x, *arguments, **options):
    return function(x.movedim(-1, 1), *arguments, **options).movedim(1, -1)


def sequential(x, p, case):
    return [F.linear(F.linear(x[0], p["0.weight"].T, p["0.bias"]).tanh(), p["2.weight"].T)]


def embedding(x, p, case):
    return [F.embedding(torch.tensor([[1, 5, 1], [0, 1, 3]]), p["weight"]), F.linear(x[0], p["weight"])]


def batch_norm(training):
    def layer(x, p, case):
        statistics = case["buffer"]["running_mean"], case["buffer"]["running_var"]
        return [channels_first(F.batch_norm, x[0], *statistics, p["weight"], p["bias"], training, 0.3, 1e-5)]

    return layer


def dropout(x, p, case):
    """The mask is ours; the scale is PyTorch's."""
    kept = case["y"]["0"] != 0
    assert 0.62 < kept.double().mean() < 0.78
    return [x[0] * kept * F.dropout(torch.ones(100), 0.3).max()]


def activations(x, p, case):
    a = x[0] * 2
    plain = [F.silu, F.mish, F.logsigmoid, F.relu6, F.hardswish, F.glu, F.leaky_relu, F.elu]
    return [F.gelu(a), F.gelu(a, approximate="tanh"), *(f(a) for f in plain), F.elu(a, 0.3)]


def conv(function, **options):
    return lambda x, p, case: [
        channels_first(function, x[0], p["weight"].movedim((-1, -2), (0, 1)), p["bias"], **options)
    ]


def pools(x, p, case):
    results = [channels_first(F.max_pool2d, x[0], 2, dilation=(3, 1)), x[0].mean((1, 2))]
    for ceil_mode in False, True:
        results.append(channels_first(F.max_pool2d, x[0], (3, 2), 2, 1, ceil_mode=ceil_mode))
        results += [channels_first(F.avg_pool2d, x[0], (3, 2), 2, 1, ceil_mode, counts) for counts in (False, True)]
    return results


def multi_head(x, p, case):
    weights = {
        "in_proj_weight": torch.cat([p[f"{part}_proj.weight"].T for part in "qkv"]),
        "in_proj_bias": torch.cat([p[f"{part}_proj.bias"] for part in "qkv"]),
        "out_proj.weight": p["o_proj.weight"].T,
        "out_proj.bias": p["o_proj.bias"],
    }
    layer = torch.nn.MultiheadAttention(12, 3, batch_first=True)
    calls = [(x[0], {"attn_mask": torch.ones(5, 5).triu(1).bool()}), (x[1], {})]
    return [torch.func.functional_call(layer, weights, (x[0], memory, memory), more)[0] for memory, more in calls]


def grouped(x, p, case):
    heads = [part.transpose(1, 2) for part in x[:3]]
    bias = x[3].masked_fill(torch.ones(5, 7).tril(-1) == 0, -torch.inf)
    calls = [{"is_causal": True}, {"attn_mask": bias, "scale": 0.3}]
    return [F.scaled_dot_product_attention(*heads, enable_gqa=True, **more).transpose(1, 2) for more in calls]


def rotary(x, p, case):
    def turned(real, imaginary, base):
        pairs = real.shape[-1]
        angles = torch.arange(3, 8)[:, None, None] * base ** (-torch.arange(pairs) / pairs)
        return torch.view_as_real(torch.complex(real, imaginary) * torch.exp(1j * angles))

    halves = turned(x[0][..., :4], x[0][..., 4:], 10000.0).transpose(-1, -2).flatten(-2)
    neighbours = turned(x[0][..., 0:6:2], x[0][..., 1:6:2], 100.0).flatten(-2)
    return [halves, torch.cat([neighbours, x[0][..., 6:]], -1)]


def recurrent(kind):
    def layer(x, p, case):
        weights = {}
        for end in "l0", "l0_reverse", "l1", "l1_reverse":
            hidden, bias = p[f"weight_hh_{end}"][0], p[f"bias_{end}"][:, 0]
            hidden_bias = torch.zeros(hidden.shape[1:])
            if kind is torch.nn.GRU:
                hidden, hidden_bias, bias = hidden[:, [1, 2, 0]], torch.cat([hidden_bias[:2], bias[:1]]), bias[1:]
            weights[f"weight_ih_{end}"], weights[f"bias_ih_{end}"] = p[f"weight_ih_{end}"].T, bias.flatten()
            weights[f"weight_hh_{end}"], weights[f"bias_hh_{end}"] = hidden.flatten(1).T, hidden_bias.flatten()
        packed = torch.nn.utils.rnn.pack_padded_sequence(x[0], [4, 6, 1], batch_first=True, enforce_sorted=False)
        is_lstm = kind is torch.nn.LSTM
        module = kind(2, 5, num_layers=2, bidirectional=True)
        output, last = torch.func.functional_call(module, weights, (packed, tuple(x[1:]) if is_lstm else x[1]))
        return [torch.nn.utils.rnn.pad_packed_sequence(output, batch_first=True)[0], *(last if is_lstm else [last])]

    return layer


def losses(x, p, case):
    labels = torch.tensor([0, 3, -100, 1, 1, 2])
    options = {"weight": torch.tensor([0.5, 1, 2, 3]), "label_smoothing": 0.2}
    calls = [
        (F.cross_entropy, labels, {}),
        (F.cross_entropy, labels, options),
        (F.cross_entropy, x[1].softmax(-1), options),
        (F.binary_cross_entropy_with_logits, x[1].sigmoid(), {}),
        (F.mse_loss, x[1], {}),
        (F.l1_loss, x[1], {}),
        (F.huber_loss, x[1], {"delta": 1.5}),
    ]
    return [f(x[0], target, reduction=how, **more) for how in ("mean", "sum", "none") for f, target, more in calls]


LAYERS = {
    **{
        f.__name__: f for f in (sequential, embedding, dropout, activations, pools, multi_head, grouped, rotary, losses)
    },
    "layer_norm": lambda x, p, case: [F.layer_norm(x[0], [9], p["weight"], p["bias"])],
    "rms_norm": lambda x, p, case: [F.rms_norm(x[0], [9], p["weight"], 1e-6)],
    "batch_norm_training": batch_norm(True),
    "batch_norm_inference": batch_norm(False),
    "conv1d": conv(F.conv1d, stride=2, padding=2, dilation=2),
    "conv2d": conv(F.conv2d, stride=(1, 2), padding=(1, 2), dilation=(2, 1), groups=2),
    "conv_same": conv(F.conv2d, padding="same", groups=3),
    "elman": recurrent(torch.nn.RNN),
    "lstm": recurrent(torch.nn.LSTM),
    "gru": recurrent(torch.nn.GRU),
}


@pytest.mark.filterwarnings("ignore:Using padding='same'")
@pytest.mark.parametrize("name", LAYERS)
def test_a_layer_has_pytorchs_values_and_gradients(folder, name):
    case = read(folder / f"{name}.npz")
    inputs = [x.requires_grad_() for x in in_order(case["x"])]
    parameters = {key: value.requires_grad_() for key, value in case["parameter"].items()}
    results = LAYERS[name](inputs, parameters, case)
    sum((y.flatten() * (1 + torch.arange(y.numel()).double().sin())).sum() for y in results).backward()
    assert_close(in_order(case["y"]), results)
    assert_close(in_order(case["dx"]), [x.grad for x in inputs])
    assert_close(case["dparameter"], {key: value.grad for key, value in parameters.items()})
    assert_close(case["new_buffer"], case["buffer"])


def warm_cosine(optimizer):
    parts = [
        lr_scheduler.LambdaLR(optimizer, lambda step: step / 3),
        lr_scheduler.CosineAnnealingLR(optimizer, 9, 0.01),
    ]
    return lr_scheduler.SequentialLR(optimizer, parts, [3])


# Each has an optimiser of (weight, bias), a schedule and a clipping.
OPTIMIZERS = {
    "sgd": (
        lambda p: torch.optim.SGD(p, 0.1),
        lambda optimizer: lr_scheduler.LinearLR(optimizer, 1, 0.2, 8),
        lambda p: torch.nn.utils.clip_grad_value_(p, 0.5),
    ),
    "momentum": (
        lambda p: torch.optim.SGD(p, 0.05, momentum=0.9, dampening=0.2),
        lambda optimizer: lr_scheduler.StepLR(optimizer, 5, 0.5),
        None,
    ),
    "nesterov": (lambda p: torch.optim.SGD(p, 0.05, momentum=0.8, nesterov=True, weight_decay=0.1), None, None),
    "adam": (
        lambda p: torch.optim.Adam(p, 0.1, (0.8, 0.999), weight_decay=0.1),
        None,
        lambda p: torch.nn.utils.clip_grad_norm_(p, 2),
    ),
    "adamw": (
        lambda p: torch.optim.AdamW([{"params": p[0]}, {"params": p[1], "weight_decay": 0}], 0.1),
        warm_cosine,
        None,
    ),
}


@pytest.mark.parametrize("name", OPTIMIZERS)
def test_an_optimiser_takes_pytorchs_steps(folder, name):
    case = read(folder / f"{name}.npz")
    weight, bias = parameters = [case["parameter"][key].requires_grad_() for key in ("weight", "bias")]
    make, schedule, clip = OPTIMIZERS[name]
    optimizer = make(parameters)
    scheduler = schedule(optimizer) if schedule else None
    for _ in range(12):
        optimizer.zero_grad()
        (weight.sin() - bias).square().sum().backward()
        if clip:
            clip(parameters)
        optimizer.step()
        if scheduler:
            scheduler.step()
    assert_close(case["new_parameter"], case["parameter"])


def test_no_case_is_left_out(folder):
    assert {path.stem for path in folder.iterdir()} == {*LAYERS, *OPTIMIZERS}
