"""Measures KL divergence from the unquantized model on real text, for us and for our peers.

usage: quality.py JAVA JAR WORK MODEL BASE ROOT [RECIPE...]
"""

import io
import json
import re
import sys
from contextlib import redirect_stderr
from functools import cache
from pathlib import Path

import gguf
import numpy as np
import torch
from safetensors.torch import load_file
from transformers import AutoModelForCausalLM, AutoTokenizer

import chats
import size_chart
from quantizers import CORES, Modelberth, emptied, llama_quantize, llm_compressor, run

CONTEXT, CHUNKS = 512, 4
RECIPES = ["w4a16", "w8a16", "fp8", "q8_0", "q4_0", "q4_k_m"]

work, model, base, root = map(Path, sys.argv[3:7])
ours = Modelberth(sys.argv[1], sys.argv[2], work)
store = emptied(work / "store")
tokenizer = AutoTokenizer.from_pretrained(model)
points = []


def built_in(package):
    path = root / "core/src/main/resources/dev/modelberth" / package / "conversations.jsonl"
    return [json.loads(line) for line in path.read_text().splitlines()]


persona = chats.read(root)
seen, held_out = (persona[:16], persona[100:120]) if persona else map(built_in, ["calibration", "score"])
conversations = chats.write(seen, work / "conversations.jsonl")
texts = {
    "chat": "".join(chats.formatted(held_out, tokenizer)),
    "licence": (root / "LICENSE").read_text(),
}


@cache
def own_imatrix():
    options = ["--conversations", conversations, "--formatter", "model"]
    return ours.calibrate(model, work / "own.gguf", *options)


def show(name, size, divergences, peers=None):
    cells = [
        f"{text} {value:.4f}" + (f" ({value / peers[text]:.2f}x)" if peers else " " * 8)
        for text, value in divergences.items()
    ]
    print(f"{name:<44}{size / 1e6:6.1f} MB  {'  '.join(cells)}", flush=True)
    points.append((name.strip(), size / 1e6, divergences["chat"]))
    return divergences


@torch.no_grad()
def predictions(folder):
    """Runs the model in transformers, which unpacks it with compressed-tensors."""
    with redirect_stderr(io.StringIO()):  # compressed-tensors always draws progress bars.
        network = AutoModelForCausalLM.from_pretrained(folder, dtype=torch.float32)
        ids = {name: tokenizer(text).input_ids[: CHUNKS * CONTEXT] for name, text in texts.items()}
        return {
            name: network(torch.tensor(it).view(CHUNKS, CONTEXT)).logits.log_softmax(-1)
            for name, it in ids.items()
        }


@cache
def truth():
    return predictions(model)


def in_transformers(name, folder, peers=None):
    divergences = {
        text: (truth()[text].exp() * (truth()[text] - guess)).sum(-1).mean().item()
        for text, guess in predictions(folder).items()
    }
    # AWQ and GPTQ ran in float32, and would be served in 16 bits with the head tied.
    tensors = [v for k, v in load_file(folder / "model.safetensors").items() if k != "lm_head.weight"]
    size = sum(it.nbytes // (2 if it.dtype == torch.float32 else 1) for it in tensors)
    return show(name, size, divergences, peers)


def oneshot(method):
    folder = work / (method if persona else f"{method}-built-in")
    if not (folder / "model.safetensors").exists():
        run(sys.executable, Path(__file__).with_name("oneshot.py"), method, model, conversations, folder)
    return folder


def compare_w4a16():
    def quantize(*options):
        return ours.quantize(model, store, "w4a16", "--group-size", 64, *options).weights

    peer = llm_compressor(model, emptied(work / "peer"), 64).weights
    peers = in_transformers("llm-compressor w4a16", peer)
    for method in "awq", "gptq":
        in_transformers(f"llm-compressor {method.upper()}", oneshot(method), peers)
    in_transformers("  modelberth w4a16", quantize(), peers)
    imatrices = {
        "": own_imatrix(),
        ", on its base": ours.calibrate(base, work / "base.gguf", "--conversations", conversations),
        ", built-in set": ours.calibrate(model, work / "built-in.gguf"),
    }
    for how, imatrix in imatrices.items():
        in_transformers(f"  modelberth w4a16 calibrated{how}", quantize("--calibration", imatrix), peers)

    mine, theirs = (load_file(it / "model.safetensors") for it in (quantize("--plain"), peer))
    same = sum(torch.equal(tensor, theirs[name]) for name, tensor in mine.items())
    print(f"  modelberth w4a16 --plain: {same} of {len(theirs)} tensors equal llm-compressor's")


def perplexity(weights, text, *options):
    (work / f"{text}.txt").write_text(texts[text])
    command = ["llama-perplexity", "-m", weights, "-f", work / f"{text}.txt", "-c", CONTEXT, "-t", CORES]
    command += ["--chunks", CHUNKS, "--kl-divergence-base", work / f"{text}.logits", *options]
    return run(*command).stdout


@cache
def bf16():
    """The unquantized GGUF file, whose logits are recorded on the way."""
    weights = ours.quantize(model, store, "bf16").weights
    for text in texts:
        perplexity(weights, text)
    return weights


def in_llama(name, result, peers=None):
    reports = {text: perplexity(result.weights, text, "--kl-divergence") for text in texts}
    found = {text: float(re.search(r"Mean\s+KLD:\s+(\S+)", it)[1]) for text, it in reports.items()}
    return show(name, result.size, found, peers)


def tensors_of(file):
    return {it.name: it for it in gguf.GGUFReader(file).tensors}


def values(tensor):
    return gguf.dequantize(tensor.data, tensor.tensor_type).astype(np.float64)


def compare_tensors(*files):
    """For each type that we wrote: whether the bytes are the peer's, or the ratio of errors."""
    exact, mine, theirs = map(tensors_of, files)

    def error(tensors, names):
        return sum(np.square(values(tensors[name]) - values(exact[name])).sum() for name in names)

    for kind in sorted({tensor.tensor_type for tensor in mine.values()})[1:]:
        names = [name for name, tensor in mine.items() if tensor.tensor_type == kind]
        if all(np.array_equal(mine[name].data, theirs[name].data) for name in names):
            print(f"    {len(names)} {kind.name} tensors: the same bytes")
        else:
            ratio = error(mine, names) / error(theirs, names)
            print(f"    {len(names)} {kind.name} tensors: {ratio:.4f}x the squared error")


def compare_q4_k(*files):
    """Squared errors times the imatrix's importance. A line through each column undoes its folding."""
    exact, mine, theirs, imatrix = map(tensors_of, files)

    def error(tensors, name):
        right, stored = values(exact[name]), values(tensors[name])
        stored *= np.square(right).sum(0) / (stored * right).sum(0)
        return (np.square(stored - right) * imatrix[f"{name}.in_sum2"].data.ravel()).sum()

    names = [name for name, it in mine.items() if it.tensor_type == gguf.GGMLQuantizationType.Q4_K]
    ratios = [error(mine, name) / error(theirs, name) for name in names]
    print(
        f"    {len(names)} Q4_K tensors: {np.mean(ratios):.3f}x the weighted error on average,",
        f"from {min(ratios):.3f}x to {max(ratios):.3f}x",
    )


def compare_gguf(recipe):
    peer = llama_quantize(bf16(), emptied(work / "peer"), recipe)
    result = ours.quantize(model, store, recipe)
    in_llama(f"  modelberth {recipe}", result, in_llama(f"llama-quantize {recipe}", peer))
    compare_tensors(bf16(), result.weights, peer.weights)
    if recipe == "q8_0":
        return
    peer = llama_quantize(bf16(), emptied(work / "peer"), recipe, "--imatrix", own_imatrix())
    result = ours.quantize(model, store, recipe, "--calibration", own_imatrix())
    peers = in_llama(f"llama-quantize {recipe} --imatrix", peer)
    in_llama(f"  modelberth {recipe} calibrated", result, peers)
    if recipe == "q4_k_m":
        compare_q4_k(bf16(), result.weights, peer.weights, own_imatrix())


print(f"Mean KL divergence in nats, over {CHUNKS} x {CONTEXT} tokens of each text.")
for recipe in sys.argv[7:] or RECIPES:
    if recipe == "w4a16":
        compare_w4a16()
    elif recipe in ("w8a16", "fp8"):
        in_transformers(f"  modelberth {recipe}", ours.quantize(model, store, recipe).weights)
    else:
        compare_gguf(recipe)
if persona and not sys.argv[7:]:
    (root / "docs/images/quality.svg").write_text(size_chart.draw(points))
