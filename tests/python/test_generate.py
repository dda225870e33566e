"""example-generate on small random models, against the `tokenizers` library and a plain NumPy transformer."""

import json
from pathlib import Path

import numpy as np
import pytest
from cli import example
from safetensors.numpy import save_file
from tokenizers import Regex, Tokenizer, decoders, models, pre_tokenizers, processors, trainers

TEXTS = [
    "It's 1024 o'clock, and they've gone.",
    "  two  spaces \n\n\ttabs\r\n and a trailing one ",
    "Grüße aus Köln: naïve café, 3½ €",
    "日本語の文と、한국어, и русский текст",
    "👩‍👩‍👧 <end> inside<end>",
]
VOCABULARY, POSITIONS, LAYERS, FEATURES, INNER, HEADS, KV_HEADS = 330, 80, 2, 24, 40, 4, 2
SIZE = FEATURES // HEADS
SPLITTERS = {
    "words": lambda: pre_tokenizers.ByteLevel(add_prefix_space=False),
    "prefix space": lambda: pre_tokenizers.ByteLevel(add_prefix_space=True),
    "digits": lambda: pre_tokenizers.Sequence(
        [pre_tokenizers.Digits(individual_digits=True), pre_tokenizers.ByteLevel(add_prefix_space=False)]
    ),
    "own pattern": lambda: pre_tokenizers.Sequence(
        [
            pre_tokenizers.Split(Regex(r"\p{L}+|\p{N}{1,3}"), "isolated"),
            pre_tokenizers.ByteLevel(add_prefix_space=False, use_regex=False),
        ]
    ),
}


def save_tokenizer(splitter="words"):
    tokenizer = Tokenizer(models.BPE())
    tokenizer.pre_tokenizer, tokenizer.decoder = SPLITTERS[splitter](), decoders.ByteLevel()
    alphabet = pre_tokenizers.ByteLevel.alphabet()
    trainer = trainers.BpeTrainer(vocab_size=VOCABULARY, initial_alphabet=alphabet, special_tokens=["<end>"])
    tokenizer.train_from_iterator(TEXTS, trainer)
    if splitter == "own pattern":
        tokenizer.post_processor = processors.TemplateProcessing(single="<end> $A", special_tokens=[("<end>", 0)])
    tokenizer.save("tokenizer.json")
    return tokenizer


def save_model(config, shapes):
    random = np.random.default_rng(0)
    weights = {name: random.normal(0, 0.5, shape).astype(np.float32) for name, shape in shapes.items()}
    for name in weights:
        weights[name] *= 0.1 if name.endswith("bias") else 1  # Large ones would choose the same token every time.
    save_file(weights, "model.safetensors")
    Path("config.json").write_text(json.dumps({"vocab_size": VOCABULARY, **config}))
    return {name: weight.astype(np.float64) for name, weight in weights.items()}


def causal_attention(queries, keys, values):
    keys, values = (np.repeat(x, HEADS // x.shape[1], axis=1) for x in (keys, values))
    weights = np.tril(np.exp(np.einsum("ihd,jhd->hij", queries, keys) / SIZE**0.5))
    return np.einsum("hij,jhd->ihd", weights / weights.sum(-1, keepdims=True), values).reshape(-1, FEATURES)


def save_gpt2():
    """Returns the logits as a function of the tokens so far."""
    shapes = {"wte.weight": (VOCABULARY, FEATURES), "wpe.weight": (POSITIONS, FEATURES)}
    parts = {"ln_1": (FEATURES,), "attn.c_attn": (FEATURES, 3 * FEATURES), "attn.c_proj": (FEATURES, FEATURES)}
    parts |= {"ln_2": (FEATURES,), "mlp.c_fc": (FEATURES, INNER), "mlp.c_proj": (INNER, FEATURES)}
    layers = {f"h.{i}.{name}": shape for i in range(LAYERS) for name, shape in parts.items()}
    for name, shape in (layers | {"ln_f": (FEATURES,)}).items():
        shapes |= {f"{name}.weight": shape, f"{name}.bias": shape[-1:]}
    config = {"n_embd": FEATURES, "n_head": HEADS, "n_layer": LAYERS, "n_inner": INNER, "n_positions": POSITIONS}
    w = save_model({"model_type": "gpt2", **config}, shapes)

    def linear(name, x):
        return x @ w[f"{name}.weight"] + w[f"{name}.bias"]

    def norm(name, x):
        centred = x - x.mean(-1, keepdims=True)
        return centred / np.sqrt(x.var(-1, keepdims=True) + 1e-5) * w[f"{name}.weight"] + w[f"{name}.bias"]

    def logits(tokens):
        x = w["wte.weight"][tokens] + w["wpe.weight"][: len(tokens)]
        for h in (f"h.{i}" for i in range(LAYERS)):
            projected = linear(f"{h}.attn.c_attn", norm(f"{h}.ln_1", x)).reshape(-1, 3, HEADS, SIZE)
            x = x + linear(f"{h}.attn.c_proj", causal_attention(*projected.swapaxes(0, 1)))
            y = linear(f"{h}.mlp.c_fc", norm(f"{h}.ln_2", x))
            x = x + linear(f"{h}.mlp.c_proj", y * (1 + np.tanh(np.sqrt(2 / np.pi) * (y + 0.044715 * y**3))) / 2)
        return w["wte.weight"] @ norm("ln_f", x[-1])

    return logits


def save_llama():
    parts = {f"self_attn.{x}_proj": ((HEADS if x in "qo" else KV_HEADS) * SIZE, FEATURES) for x in "qkvo"}
    parts |= {"mlp.gate_proj": (INNER, FEATURES), "mlp.up_proj": (INNER, FEATURES), "mlp.down_proj": (FEATURES, INNER)}
    parts |= {"input_layernorm": (FEATURES,), "post_attention_layernorm": (FEATURES,)}
    shapes = {f"model.layers.{i}.{name}.weight": shape for i in range(LAYERS) for name, shape in parts.items()}
    shapes |= dict.fromkeys(["model.embed_tokens.weight", "lm_head.weight"], (VOCABULARY, FEATURES))
    config = {"hidden_size": FEATURES, "intermediate_size": INNER, "num_hidden_layers": LAYERS, "rope_theta": 50.0}
    config |= {"num_attention_heads": HEADS, "num_key_value_heads": KV_HEADS, "max_position_embeddings": POSITIONS}
    w = save_model({"model_type": "llama", **config}, shapes | {"model.norm.weight": (FEATURES,)})

    def linear(name, x):
        return x @ w[f"{name}.weight"].T

    def norm(name, x):
        return x / np.sqrt((x * x).mean(-1, keepdims=True) + 1e-6) * w[f"{name}.weight"]

    def turned(x):
        angles = np.outer(np.arange(len(x)), 50.0 ** (-np.arange(0, SIZE, 2) / SIZE))[:, None]
        pairs = (x[..., : SIZE // 2] + 1j * x[..., SIZE // 2 :]) * np.exp(1j * angles)
        return np.concatenate([pairs.real, pairs.imag], -1)

    def logits(tokens):
        x = w["model.embed_tokens.weight"][tokens]
        for h in (f"model.layers.{i}" for i in range(LAYERS)):
            y = norm(f"{h}.input_layernorm", x)
            q, k, v = (linear(f"{h}.self_attn.{part}_proj", y).reshape(len(x), -1, SIZE) for part in "qkv")
            x = x + linear(f"{h}.self_attn.o_proj", causal_attention(turned(q), turned(k), v))
            y = norm(f"{h}.post_attention_layernorm", x)
            gate = linear(f"{h}.mlp.gate_proj", y)
            x = x + linear(f"{h}.mlp.down_proj", gate / (1 + np.exp(-gate)) * linear(f"{h}.mlp.up_proj", y))
        return linear("lm_head", norm("model.norm", x[-1]))

    return logits


def generated_ids(prompt, *options):
    return [int(word) for word in example("generate", ".", prompt, "--ids", *options).split()]


@pytest.mark.parametrize("splitter", SPLITTERS)
def test_tokens_are_those_of_the_tokenizers_library(splitter):
    tokenizer = save_tokenizer(splitter)
    for text in [*TEXTS, *(text[::-1] for text in TEXTS)]:
        ids = tokenizer.encode(text).ids
        assert generated_ids(text, "-n", "0") == ids
        expected = tokenizer.decode(ids, skip_special_tokens=False) + "\n"
        assert example("generate", ".", text, "-n", "0") == expected


@pytest.mark.parametrize("save", [save_gpt2, save_llama])
def test_greedy_tokens_are_those_of_a_transformer_without_a_cache(save):
    tokens, logits = save_tokenizer().encode(TEXTS[2]).ids, save()
    for _ in range(24):
        tokens.append(int(np.argmax(logits(tokens))))
    assert len(set(tokens[-24:])) > 3
    assert generated_ids(TEXTS[2], "-n", "24") == tokens


def test_generation_stops_at_an_end_token_or_the_last_position():
    prompt = save_tokenizer().encode("It's").ids
    save_llama()
    whole = generated_ids("It's", "-n", "1000")
    assert len(whole) == POSITIONS
    config = json.loads(Path("config.json").read_text())
    Path("config.json").write_text(json.dumps(config | {"eos_token_id": whole[9]}))
    assert generated_ids("It's") == whole[: whole.index(whole[9], len(prompt))]
    Path("generation_config.json").write_text(json.dumps({"eos_token_id": [whole[9], whole[6]]}))
    assert generated_ids("It's") == whole[: min(whole.index(whole[i], len(prompt)) for i in (6, 9))]


@pytest.mark.parametrize(
    ("change", "complaint"),
    [
        ({"model_type": "bert"}, 'model_type "bert" is not supported'),
        ({"hidden_act": "relu"}, "hidden_act"),
        ({"rope_parameters": {"rope_type": "default"}, "rope_scaling": {"rope_type": "linear"}}, "rope_scaling"),
        ({"rms_norm_eps": "1e-5"}, "rms_norm_eps"),
        ({"tie_word_embeddings": True}, "lm_head.weight differs"),
        ({"hidden_size": None}, "hidden_size"),
        ({"num_hidden_layers": 3}, "layers.2"),
        ({"intermediate_size": 8}, "is f32[24,40], but this input needs shape [24,8]"),
    ],
)
def test_a_model_that_it_cannot_run_is_refused_by_name(change, complaint):
    save_tokenizer()
    save_llama()
    Path("config.json").write_text(json.dumps(json.loads(Path("config.json").read_text()) | change))
    assert complaint in example("generate", ".", "It's", status=1)
