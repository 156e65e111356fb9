"""Runs llm-compressor's AWQ or GPTQ at W4A16 with groups of 64, in float32 and with its defaults.

usage: oneshot.py awq|gptq MODEL CONVERSATIONS OUT
"""

import json
import sys
from pathlib import Path

import torch
from compressed_tensors.quantization import preset_name_to_scheme
from datasets import Dataset
from llmcompressor import oneshot
from llmcompressor.modifiers.gptq import GPTQModifier
from llmcompressor.modifiers.quantization import QuantizationModifier
from llmcompressor.modifiers.transform.awq import AWQModifier
from transformers import AutoModelForCausalLM, AutoTokenizer

import chats

# AWQ pins its cached activations even where there is no GPU, and then fails.
torch.Tensor.pin_memory = lambda tensor: tensor

method, model, conversations, out = sys.argv[1:]
tokenizer = AutoTokenizer.from_pretrained(model)
texts = chats.formatted(map(json.loads, Path(conversations).read_text().splitlines()), tokenizer)
samples = Dataset.from_list([dict(tokenizer(text)) for text in texts])

scheme = preset_name_to_scheme("W4A16", ["Linear"])
scheme.weights.group_size = 64
settings = {"config_groups": {"group_0": scheme}, "ignore": ["lm_head"]}
recipes = {
    "awq": lambda: [AWQModifier(), QuantizationModifier(**settings)],
    "gptq": lambda: [GPTQModifier(**settings)],
}

network = AutoModelForCausalLM.from_pretrained(model, dtype=torch.float32)
oneshot(
    model=network,
    processor=tokenizer,
    dataset=samples,
    recipe=recipes[method](),
    num_calibration_samples=len(samples),
    max_seq_length=2048,
)
network.save_pretrained(out, save_compressed=True)
