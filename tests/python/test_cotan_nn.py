"""cotan.nn from Python. The layers' values are tested in C++, so these check that each argument reaches its place."""

import copy

import cotan as ct
import numpy as np
import pytest
from cotan import nn

KEY = ct.random.key(0)


def normal(*shape):
    return np.random.default_rng(len(shape)).normal(size=shape).astype(np.float32)


def shapes(arrays):
    return {name: x.shape for name, x in arrays.items()}


def bits(state):
    return [bytes(x) for x in ct.tree_leaves((state.variables, state.optimizer))]


def test_layers_name_and_shape_their_variables():
    model = nn.Sequential(
        nn.Conv(4, 3, stride=2, padding="same", bias=False),
        nn.BatchNorm(),
        ct.relu,
        nn.MaxPool(2),
        nn.flatten,
        lambda scope, x: x * scope.parameter("gain", (), nn.initializers.constant(2)),
        nn.Linear(5, weight_init=lambda key, shape, dtype: ct.zeros(shape, dtype), bias_init=nn.initializers.ones()),
    )
    x = normal(2, 8, 8, 3)
    variables = nn.init(KEY, model, x)
    assert shapes(variables.parameters) == {
        "0.weight": (3, 3, 3, 4),
        "1.weight": (4,),
        "1.bias": (4,),
        "5.gain": (),
        "6.weight": (16, 5),
        "6.bias": (5,),
    }
    assert ct.jit(lambda variables, x: model(nn.Scope(variables), x))(variables, x).tolist() == [[1] * 5] * 2


@pytest.mark.parametrize("model", [nn.Linear(2), nn.Sequential(nn.Linear(2), ct.tanh)])
def test_a_layer_takes_variables_in_place_of_a_scope(model):
    x = normal(4, 3)
    variables = nn.init(KEY, model, x)
    assert model(variables, x).tolist() == model(nn.Scope(variables), x).tolist()


def test_a_run_learns_and_resumes_with_the_same_bits():
    model = nn.Sequential(nn.Linear(16), nn.BatchNorm(), nn.gelu, nn.Dropout(0.1), nn.Linear(2))
    x = normal(64, 3)
    labels = (x[:, 0] > 0).astype(np.int32)

    def loss(scope, batch):
        logits = model(scope, batch["x"])
        return nn.cross_entropy(logits, batch["labels"]), {"right": ct.mean(ct.argmax(logits, 1) == batch["labels"])}

    schedule = nn.with_warmup(5, lambda step: 0.05 / (1 + step / 100))
    optimizer = nn.clip_grad_norm(nn.adamw(schedule, decays=lambda name, _: name.endswith("weight")), 1.0)
    state = nn.train_state(nn.init(KEY, model, x), optimizer, KEY)
    step, batch = nn.train_step(loss, optimizer), {"x": x, "labels": labels}
    first = step(state, batch)[0].item()
    nn.save_checkpoint("run.safetensors", state)
    held, held_bits = copy.copy(state), bits(state)
    resumed = nn.load_checkpoint("run.safetensors", state)
    for _ in range(60):
        last, aux = step(state, batch)
        step(resumed, batch)
    assert last.item() < first / 3 and aux["right"].item() > 0.9
    assert state.step == 61 and bits(state) == bits(resumed) != held_bits == bits(held)


def test_a_step_that_fails_leaves_the_state_as_it_was():
    optimizer = nn.sgd(0.1)
    state = nn.train_state(nn.init(KEY, nn.Linear(1), normal(2, 3)), optimizer, KEY)
    before = bits(state)
    with pytest.raises(ct.Error, match="weight"):
        nn.train_step(lambda scope, x: ct.sum(nn.Linear(1)(scope, x)), optimizer)(state, normal(2, 4))
    step = nn.train_step(lambda scope, x: ct.sum(nn.Linear(1)(scope, x)), optimizer)
    with pytest.raises(ct.Error, match="under a transform"):
        ct.scan(lambda c, x: (c, step(state, x)), 0.0, normal(2, 2, 3))
    with pytest.raises(ct.Error, match="must give a scalar"):
        nn.train_step(lambda scope, x: {"loss": ct.sum(x)}, optimizer)(state, normal(2, 3))
    assert bits(state) == before
    for changing in state, nn.Scope(state.variables):
        with pytest.raises(ct.Error, match="cannot look into"):
            ct.jit(lambda _: 0)(changing)


def test_a_mistake_names_the_users_line():
    with pytest.raises(ct.Error, match=r"nn\.py:\d+: nn::adam"):
        nn.adam(-1.0)
    with pytest.raises(TypeError, match=r"nn\.py:\d+: .*wrong kind"):
        nn.init(KEY, nn.Sequential(ct.checkpoint(nn.Linear(2)), lambda x: (x, x)), normal(2, 3))


def test_an_optimiser_is_written_in_python():
    def rule(step, slots):
        total = slots[0] + step.gradient
        return step.parameter - total, [total]

    optimizer, parameters = nn.Optimizer(["total"], rule), {"w": ct.asarray([10.0])}
    state = optimizer.init(parameters)
    for _ in range(2):
        parameters, state = ct.jit(optimizer.update)(parameters, state, {"w": np.array([1.0])})
    assert parameters["w"].tolist() == [7]


def test_a_cell_written_in_python_is_the_library_s():
    cell = nn.Cell(states=1, gates=1, step=lambda states, gates: [ct.tanh(gates.sum(0))])
    inputs, weight, bias = normal(2, 5, 1, 3, 4), normal(3, 4, 1, 4), normal(1, 3, 4)
    ours, theirs = (nn.recurrence(each, inputs, weight, bias, reverse=True) for each in (cell, nn.elman_cell()))
    assert ours.states[0].tolist() == theirs.states[0].tolist()
    layer, x = nn.Recurrent(nn.lstm_cell(), 6, layers=2, bidirectional=True), normal(2, 5, 3)
    result = layer.run(nn.Scope(nn.init(KEY, layer, x)), x, lengths=np.array([5, 2]))
    assert result.output.shape == (2, 5, 12) and not np.asarray(result.output)[1, 2:].any()


def test_decoding_with_a_cache_is_causal_attention():
    layer, x = nn.Attention(4, kv_heads=2, causal=True, rotary=nn.Rotary()), normal(1, 3, 16)
    scope = nn.Scope(nn.init(KEY, layer, x))
    cache, outputs = nn.kv_cache(1, 8, 2, 4), []
    for position in range(3):
        output, cache = layer.decode(scope, x[:, position : position + 1], cache, position)
        outputs.append(output)
    np.testing.assert_allclose(ct.concat(outputs, 1), layer(scope, x), atol=1e-6)
