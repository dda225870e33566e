"""example-generate against `transformers`, on published models that it downloads from the Hugging Face hub."""

import pytest
import torch
from cli import example
from huggingface_hub import snapshot_download
from transformers import AutoModelForCausalLM, AutoTokenizer

PROMPTS = ["The derivative of a sum is", "Grüße aus Köln, wo das Café 3½ € kostet:", "日本の首都は 🗼"]


@pytest.mark.parametrize("name", ["openai-community/gpt2", "HuggingFaceTB/SmolLM2-135M-Instruct"])
def test_greedy_tokens_are_those_of_transformers(name):
    wanted = ["config.json", "model.safetensors", "tokenizer.json", "tokenizer_config.json"]
    folder = snapshot_download(name, allow_patterns=wanted)
    tokenizer = AutoTokenizer.from_pretrained(folder)
    model = AutoModelForCausalLM.from_pretrained(folder, dtype=torch.float32)
    for prompt in PROMPTS:
        expected = model.generate(**tokenizer(prompt, return_tensors="pt"), do_sample=False, max_new_tokens=40)
        tokens = expected[0].tolist()
        if tokens[-1] == model.config.eos_token_id:
            tokens.pop()
        assert [int(word) for word in example("generate", folder, prompt, "--ids", "-n", "40").split()] == tokens
