"""Checks compressed-tensors artifacts in transformers, and records the sources' log-probabilities.

Usage: logits.py MODELS HUB_MODELS GOLDEN, where ConformanceModels wrote MODELS.

An artifact passes if it loads with no weight missing or left over, and its output is no further
from the source's than that of plain rounding to the same format, done here in PyTorch. Where
the source is an adapter, it is what peft computes without merging.
"""

import contextlib
import copy
import io
import json
import random
import sys
import warnings
from pathlib import Path

import compressed_tensors
import peft
import torch
import transformers
from loguru import logger
from safetensors.torch import load_file
from transformers import AutoModelForCausalLM, AutoModelForSequenceClassification, AutoTokenizer

import golden

RECIPES = ("w4a16", "w8a16", "fp8")
PROJECTIONS = ("_proj", "_proj.weight", "_with_mqa.weight")
# Two roundings of one model differ by chance.
SLACK = 1.5
# What rounding a merged adapter to BF16 may cost.
MERGE_LIMIT = 1e-3
# The share of a router's choices that any rounding may change.
TIPS = 0.02


def random_ids(count, seed):
    return random.Random(seed).choices(range(5, 250), k=count)


def load(folder, base=None):
    if (folder / "adapter_config.json").exists():
        return load_adapter(folder, base)
    config = json.loads((folder / "config.json").read_text())
    if "text_config" in config:
        return load_with_vision(folder)
    return load_as(folder, "Classification" in config["architectures"][0])


def load_as(folder, classifier, **options):
    loader = AutoModelForSequenceClassification if classifier else AutoModelForCausalLM
    # Only eager attention caps Gemma 2's logits.
    model, report = loader.from_pretrained(
        folder, dtype=torch.float32, attn_implementation="eager", output_loading_info=True, **options
    )
    faults = {kind: names for kind, names in report.items() if names}
    # transformers knows a source's prediction layer only by its number in real models, and a base has no score.
    allowed = {"source": {"unexpected_keys"}, "as-is": {"unexpected_keys"}, "base": {"unexpected_keys", "missing_keys"}}.get(folder.name, set())
    if set(faults) - allowed:
        sys.exit(f"{folder} did not load cleanly: {faults}")
    return model.eval()


def load_adapter(folder, base=None):
    """The model as it was trained: peft's, unmerged."""
    config = json.loads((folder / "adapter_config.json").read_text())
    weights = load_file(folder / "adapter_model.safetensors")
    base = base or Path(config["base_model_name_or_path"])
    if config["task_type"] == "SEQ_CLS":
        model = load_as(base, True, num_labels=len(weights["base_model.model.score.weight"]))
    else:
        model = load(base)
    if (embedding := weights.get("base_model.model.model.embed_tokens.weight")) is not None:
        model.resize_token_embeddings(len(embedding))
    model = peft.PeftModel.from_pretrained(model, folder)
    loaded = peft.get_peft_model_state_dict(model, save_embedding_layers=False)
    if ignored := [name for name in weights if name not in loaded or not loaded[name].equal(weights[name].float())]:
        sys.exit(f"peft did not load {ignored} from {folder}")
    return model.get_base_model().eval()


def load_with_vision(folder):
    """Loads the wrapper itself. The source has a stub of a vision tower, so a small one is made up."""
    config = transformers.AutoConfig.from_pretrained(folder)
    config.vision_config = type(config.vision_config)(
        hidden_size=64, intermediate_size=64, num_hidden_layers=1, num_attention_heads=1
    )
    config.tie_word_embeddings = config.text_config.tie_word_embeddings
    model, report = transformers.AutoModelForImageTextToText.from_pretrained(
        folder, config=config, dtype=torch.float32, output_loading_info=True
    )
    assert all("vision" in name or "multi_modal" in name for name in report["missing_keys"]), report
    return model.eval()


def rounded(model, recipe):
    """The model with its projections rounded to nearest, by compressed-tensors' default rule."""
    model = copy.deepcopy(model)
    for name, weight in model.named_parameters():
        if name.endswith(PROJECTIONS) and "vision" not in name:
            weight.copy_(to_fp8(weight) if recipe == "fp8" else to_int(weight, int(recipe[1])))
    if recipe == "fp8":
        for name, module in model.named_modules():
            if name.endswith(("_proj", "_with_mqa")):
                module.register_forward_pre_hook(lambda _, inputs: to_fp8(inputs[0]))
    return model


def to_int(weight, bits):
    """transformers rounds a decompressed weight to BF16, which adds about a quarter to the error of 8 bits."""
    groups = weight.reshape(-1, 128)
    top = 2 ** (bits - 1)
    scale = (groups.abs().amax(-1, keepdim=True) / (top - 0.5)).bfloat16().float()
    return ((groups / scale).round().clamp(-top, top - 1) * scale).bfloat16().float().reshape(weight.shape)


def to_fp8(values):
    scale = values.abs().amax(-1, keepdim=True) / 448
    return (values / scale).to(torch.float8_e4m3fn).float() * scale


def is_classifier(model):
    return "Classification" in type(model).__name__


@contextlib.contextmanager
def before_experts(model, hook):
    """Calls hook(states, experts, weights) before each mixture of experts, which gets what it returns."""
    with contextlib.ExitStack() as hooks:
        for name, module in model.named_modules():
            if name.endswith(".experts"):
                hooks.enter_context(module.register_forward_pre_hook(lambda _, inputs: hook(*inputs)))
        yield


def distance(model, other):
    """Mean KL divergence over 1,024 tokens, or for a classifier the mean squared error of 128 scores.

    One token whose router tips over, by chance, outweighs all others. So it is sent to the experts
    that it had in the model, and the share of such choices is the second result.
    """
    batch = torch.tensor([random_ids(8, seed) for seed in range(128)])
    if is_classifier(model):
        return (model(batch).logits - other(batch).logits).square().mean().item(), 0
    routes, tips = [], []

    def steer(states, experts, weights):
        its_experts, its_weights = routes.pop(0)
        tipped = (experts.sort().values != its_experts.sort().values).any(-1, keepdim=True)
        tips.append(tipped.float().mean().item())
        return states, its_experts.where(tipped, experts), its_weights.where(tipped, weights)

    with before_experts(model, lambda _, *route: routes.append(route)):
        expected = model(batch.reshape(16, 64)).logits.log_softmax(-1)
    with before_experts(other, steer):
        actual = other(batch.reshape(16, 64)).logits.log_softmax(-1)
    return (expected.exp() * (expected - actual)).sum(-1).mean().item(), max(tips, default=0)


def likeliest(model, prompt):
    top = model(torch.tensor([prompt])).logits[0, -1].log_softmax(-1).topk(10)
    return {"prompt": prompt, "next": {i: round(p, 4) for i, p in zip(top.indices.tolist(), top.values.tolist())}}


def pooled(model, prompt):
    states = model.base_model(torch.tensor([prompt])).last_hidden_state[0]
    vector = states[0 if model.config.model_type == "bert" else -1]
    return {"prompt": prompt, "pooled": [round(value, 4) for value in vector[:32].tolist()]}


def real_model(folder, adapter=None):
    tokenizer, model = AutoTokenizer.from_pretrained(folder), load(adapter or folder, folder)
    questions = ("What is the capital of France?", "I adopted a grey cat in 2019. Suggest three names for her.")
    chats = ([{"role": "user", "content": question}] for question in questions)
    prompts = (tokenizer.apply_chat_template(chat, add_generation_prompt=True)["input_ids"] for chat in chats)
    return [likeliest(model, prompt) for prompt in prompts]


def check(folder, source):
    """Prints a row for the model, and returns whether every recipe passed."""
    cells, passed = [], True
    unquantized = load(folder / "merged") if (folder / "merged").exists() else source
    for recipe in RECIPES:
        with contextlib.redirect_stderr(io.StringIO()):  # compressed-tensors' progress bars
            ours, our_tips = distance(source, load(folder / recipe))
        plain, plain_tips = distance(source, rounded(unquantized, recipe))
        good = 0 < ours <= SLACK * plain and our_tips <= SLACK * plain_tips + TIPS
        cells.append(f"{ours:.5f} / {plain:.5f} {'ok' if good else 'FAILED'}".ljust(24))
        passed &= good
    if unquantized is not source:
        merge, tips = distance(source, unquantized)
        good = merge < MERGE_LIMIT and tips <= TIPS
        cells.append(f"merged {merge:.6f} {'ok' if good else 'FAILED'}")
        passed &= good
    print(folder.name.ljust(26), *cells, flush=True)
    return passed


@torch.no_grad()
def main(models, hub_models, golden_folder):
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    logger.remove()
    warnings.simplefilter("ignore")
    print(f"transformers {transformers.__version__}, compressed-tensors {compressed_tensors.__version__}")
    print("Distance from the source, ours / plain rounding")
    print("".ljust(26), *(recipe.ljust(24) for recipe in RECIPES))
    values, passed = {}, True
    for folder in sorted(models.iterdir()):
        source = load(folder / "source")
        if is_classifier(source):
            values[folder.name] = pooled(source, random_ids(40, 0))
        else:
            values[folder.name] = [likeliest(source, random_ids(count, count)) for count in (12, 100)]
        if source.config.model_type != "bert":
            passed &= check(folder, source)
    chat_model = hub_models / "HuggingFaceTB/SmolLM2-135M-Instruct"
    values["smollm2"] = real_model(chat_model)
    values["smollm2-lora"] = real_model(chat_model, golden_folder / "smollm2-lora")
    (golden_folder / "logits.json").write_text(golden.lines(values) + "\n")
    sys.exit(0 if passed else "Some artifacts are further from their source than they should be.")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
