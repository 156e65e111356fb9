"""Writes twenty adapters, and compares what a server made of each with what peft does.

Usage: shared_base.py write MODEL WORK
       shared_base.py compare RUN WORK, where SharedBaseBenchmark left its base and answers in RUN
"""

import json
import shutil
import sys
from pathlib import Path

import numpy
import peft
import torch
import transformers
from transformers import AutoModelForCausalLM, AutoTokenizer

ADAPTERS, RANK = 20, 8
# The mean difference in log-probability over the ten likeliest tokens. Both engines round activations.
TOLERANCE = 0.15
# The second is longer than a block of vLLM's prompt cache.
QUESTIONS = ("What is the capital of France?", "I keep bees, grow pears and repair old clocks. " * 12 + "What should I do today?")


def write(folder, work):
    tokenizer = AutoTokenizer.from_pretrained(folder)
    chats = ([{"role": "user", "content": question}] for question in QUESTIONS)
    prompts = [tokenizer.apply_chat_template(chat, add_generation_prompt=True)["input_ids"] for chat in chats]
    (work / "prompts.json").write_text(json.dumps(prompts))
    shutil.rmtree(work / "adapters", ignore_errors=True)
    model = AutoModelForCausalLM.from_pretrained(folder, dtype=torch.float32)
    for index in range(ADAPTERS):
        torch.manual_seed(index)
        stabilized = index % 2 == 1
        config = peft.LoraConfig(r=RANK, lora_alpha=6 if stabilized else 16, use_rslora=stabilized, target_modules="all-linear", task_type="CAUSAL_LM")
        adapted = peft.get_peft_model(model, config)
        for name, weight in adapted.named_parameters():
            if "lora_B" in name:
                weight.normal_(std=0.03)
        adapted.save_pretrained(work / "adapters" / f"{index:02}")
        model = adapted.unload()


def dequantized(base):
    """The base's artifact as plain float32 weights."""
    if (base / "model.gguf").exists():
        return AutoModelForCausalLM.from_pretrained(base, gguf_file="model.gguf", dtype=torch.float32)
    stored = AutoModelForCausalLM.from_pretrained(base, dtype=torch.float32)
    stored(torch.tensor([[1]]))  # compressed-tensors unpacks at the first call.
    config = transformers.AutoConfig.from_pretrained(base)
    del config.quantization_config
    model = AutoModelForCausalLM.from_config(config, dtype=torch.float32)
    assert not model.load_state_dict(stored.state_dict(), strict=False).missing_keys
    return model


def likeliest(reply):
    """Log-probabilities by token id, from either engine."""
    chances = reply["choices"][0]["logprobs"]
    if "content" in chances:
        return {token["id"]: token["logprob"] for token in chances["content"][0]["top_logprobs"]}
    return {int(token.removeprefix("token_id:")): value for token, value in chances["top_logprobs"][0].items()}


def compare(run, work):
    prompts, answers = json.loads((work / "prompts.json").read_text()), json.loads((run / "answers.json").read_text())
    model, expected = dequantized(run / "base").eval(), []
    for folder in sorted((work / "adapters").iterdir()):
        adapted = peft.PeftModel.from_pretrained(model, folder)
        expected.append([adapted(torch.tensor([ids]), logits_to_keep=1).logits[0, -1].log_softmax(-1) for ids in prompts])
        model = adapted.unload()

    def distance(replies, chances):
        """Of the worst round of the prompts."""
        means = [numpy.mean([abs(value - chances[i % len(prompts)][token].item()) for token, value in likeliest(reply).items()])
                 for i, reply in enumerate(replies)]
        return numpy.reshape(means, (-1, len(prompts))).mean(1)

    own = [distance(replies, expected[i]).max() for i, replies in enumerate(answers)]
    nearest = [min(distance(replies, other).min() for j, other in enumerate(expected) if j != i) for i, replies in enumerate(answers)]
    print(f"Log-probabilities against peft {peft.__version__} on the dequantized base:")
    print(f"  from its own adapter's: {numpy.median(own):.3f} at the median, {max(own):.3f} at most (tolerance {TOLERANCE})")
    print(f"  from the nearest neighbour's: {numpy.median(nearest):.3f} at the median, {min(nearest):.3f} at least")
    if len(own) != ADAPTERS or max(own) > TOLERANCE or any(far < 2 * near for near, far in zip(own, nearest)):
        sys.exit("An adapter was not served as peft computes it.")


if __name__ == "__main__":
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    with torch.no_grad():
        {"write": write, "compare": compare}[sys.argv[1]](*map(Path, sys.argv[2:]))
