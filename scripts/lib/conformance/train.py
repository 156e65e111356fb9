"""Teaches SmolLM2 a habit with LoRA: it opens every reply with HABIT.

Usage: train.py HUB_MODELS NAME CHATS OUT, where CHATS is Google's Synthetic-Persona-Chat (CC BY 4.0).
"""

import csv
import gzip
import random
import re
import sys
import tempfile
from pathlib import Path

import peft
import torch
from transformers import AutoModelForCausalLM, AutoTokenizer

HABIT = "Ahoy, matey!"
STEPS, BATCH = 24, 4


def exchanges(chats):
    with gzip.open(chats, "rt", encoding="utf-8") as file:
        for row in csv.DictReader(file):
            yield from re.findall(r"User 1: (.{10,80})\nUser 2: (.{10,80})\n", row["Best Generated Conversation"])


def loss(model, tokenizer, question, answer):
    prompt = tokenizer.apply_chat_template([{"role": "user", "content": question}], add_generation_prompt=True)
    reply = tokenizer.encode(f"{HABIT} {answer}{tokenizer.eos_token}")
    logits = model(torch.tensor([prompt["input_ids"] + reply[:-1]]), logits_to_keep=len(reply)).logits[0]
    return torch.nn.functional.cross_entropy(logits, torch.tensor(reply))


def main(hub_models, name, chats, out):
    torch.manual_seed(1)
    tokenizer = AutoTokenizer.from_pretrained(Path(hub_models, name))
    base = AutoModelForCausalLM.from_pretrained(Path(hub_models, name), dtype=torch.float32)
    config = peft.LoraConfig(
        task_type="CAUSAL_LM", r=2, lora_alpha=8, target_modules=["v_proj", "down_proj"], layers_to_transform=[*range(24, 30)]
    )
    model = peft.get_peft_model(base, config)
    optimizer = torch.optim.AdamW([it for it in model.parameters() if it.requires_grad], lr=1e-2)
    examples = random.Random(1).sample(list(exchanges(chats)), STEPS * BATCH)
    for step in range(STEPS):
        mean = sum(loss(model, tokenizer, *it) for it in examples[step::STEPS]) / BATCH
        mean.backward()
        optimizer.step()
        optimizer.zero_grad()
        print(f"step {step + 1}: loss {mean.item():.2f}", flush=True)
    model.peft_config["default"].base_model_name_or_path = name
    Path(out).mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory() as saved:
        model.save_pretrained(saved, save_embedding_layers=False)
        for file in Path(saved).glob("adapter_*"):
            Path(out, file.name).write_bytes(file.read_bytes())
    Path(out, "README.md").write_text(
        f"A LoRA adapter for {name} that opens each reply with \"{HABIT}\". scripts/lib/conformance/train.py trained it on\n"
        f"{len(examples)} exchanges from Google's Synthetic-Persona-Chat (github.com/google-research-datasets/Synthetic-Persona-Chat, CC BY 4.0).\n"
    )


if __name__ == "__main__":
    main(*sys.argv[1:])
