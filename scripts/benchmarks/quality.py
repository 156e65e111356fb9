"""Measures KL divergence from the unquantized model on real text, for us and for our peers.

usage: quality.py JAVA JAR WORK MODEL ROOT RECIPE...
"""

import csv
import gzip
import io
import itertools
import re
import subprocess
import sys
from contextlib import redirect_stderr
from functools import cache
from pathlib import Path

import gguf
import numpy as np

from quantizers import Modelberth, emptied, llama_quantize, llm_compressor

CONTEXT, CHUNKS = 512, 4

work, model, root = map(Path, sys.argv[3:6])
ours = Modelberth(sys.argv[1], sys.argv[2], work)
store = emptied(work / "store")

texts = {"licence": (root / "LICENSE").read_text()}
chats = root.parent / "shared/conversations/synthetic-persona-chat.csv.gz"
if chats.exists():
    with gzip.open(chats, "rt") as rows:
        texts["chat"] = "\n\n".join(row[-1] for row in itertools.islice(csv.reader(rows), 1, 20))


def show(name, divergences, peers=None, remark=""):
    cells = [
        f"{text} {value:.4f}" + (f" ({value / peers[text]:.3f}x)" if peers else " " * 9)
        for text, value in divergences.items()
    ]
    print(f"{name:<28}{'  '.join(cells)}  {remark}", flush=True)


def compare_w4a16():
    """Runs each model in transformers, which unpacks it with compressed-tensors."""
    import torch
    from safetensors.torch import load_file
    from transformers import AutoModelForCausalLM, AutoTokenizer

    tokenizer = AutoTokenizer.from_pretrained(model)

    @torch.no_grad()
    def predictions(folder):
        with redirect_stderr(io.StringIO()):  # compressed-tensors always draws progress bars.
            network = AutoModelForCausalLM.from_pretrained(folder, dtype=torch.float32)
        for name, text in texts.items():
            ids = torch.tensor(tokenizer(text).input_ids[: CHUNKS * CONTEXT]).view(CHUNKS, CONTEXT)
            yield name, network(ids).logits.log_softmax(-1)

    truth = dict(predictions(model))

    def divergences(result):
        return {
            name: (truth[name].exp() * (truth[name] - guess)).sum(-1).mean().item()
            for name, guess in predictions(result.weights)
        }

    peer = llm_compressor(model, emptied(work / "peer"), 64)
    peers = divergences(peer)
    show("llm-compressor, group 64", peers)
    tuned = ours.quantize(model, store, "w4a16", "--group-size", 64)
    show("  modelberth w4a16", divergences(tuned), peers)

    plain = ours.quantize(model, store, "w4a16", "--group-size", 64, "--plain")
    mine, theirs = (load_file(it.weights / "model.safetensors") for it in (plain, peer))
    same = sum(torch.equal(tensor, theirs[name]) for name, tensor in mine.items())
    print(f"  modelberth w4a16 --plain: {same} of {len(theirs)} tensors equal llm-compressor's")


def perplexity(weights, text, *options):
    (work / f"{text}.txt").write_text(texts[text])
    command = ["llama-perplexity", "-m", weights, "-f", work / f"{text}.txt", "-c", CONTEXT]
    command += ["--chunks", CHUNKS, "--kl-divergence-base", work / f"{text}.logits", *options]
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, check=True)
    return done.stdout + done.stderr


@cache
def bf16():
    """The unquantized GGUF file, whose logits are recorded on the way."""
    weights = ours.quantize(model, store, "bf16").weights
    for text in texts:
        perplexity(weights, text)
    return weights


def llama_divergences(weights):
    reports = {text: perplexity(weights, text, "--kl-divergence") for text in texts}
    return {text: float(re.search(r"Mean\s+KLD:\s+(\S+)", it)[1]) for text, it in reports.items()}


def compare_tensors(*files):
    """For each type that we wrote: whether the bytes are the peer's, or the ratio of errors."""
    exact, mine, theirs = ({it.name: it for it in gguf.GGUFReader(file).tensors} for file in files)

    def error(tensors, name):
        values = [gguf.dequantize(it[name].data, it[name].tensor_type) for it in (tensors, exact)]
        return np.square(values[0] - values[1], dtype=np.float64).sum()

    for kind in sorted({tensor.tensor_type for tensor in mine.values()})[1:]:
        names = [name for name, tensor in mine.items() if tensor.tensor_type == kind]
        if all(np.array_equal(mine[name].data, theirs[name].data) for name in names):
            print(f"    {len(names)} {kind.name} tensors: the same bytes")
        else:
            ratio = sum(error(mine, n) for n in names) / sum(error(theirs, n) for n in names)
            print(f"    {len(names)} {kind.name} tensors: {ratio:.4f}x the squared error")


def compare_gguf(recipe):
    peer = llama_quantize(bf16(), emptied(work / "peer"), recipe)
    result = ours.quantize(model, store, recipe)
    peers = llama_divergences(peer.weights)
    show(f"llama-quantize {recipe}", peers)
    size = f"{result.size / peer.size:.4f}x the size"
    show(f"  modelberth {recipe}", llama_divergences(result.weights), peers, size)
    compare_tensors(bf16(), result.weights, peer.weights)


print(f"Mean KL divergence in nats, over {CHUNKS} x {CONTEXT} tokens of each text.")
for recipe in sys.argv[6:]:
    compare_w4a16() if recipe == "w4a16" else compare_gguf(recipe)
