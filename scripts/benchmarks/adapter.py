"""Times an adapter's way to w4a16. Sources are in the page cache, and our hashes remembered.

usage: adapter.py JAVA JAR WORK MODEL
"""

import json
import shutil
import sys
from pathlib import Path

import numpy as np
from safetensors import safe_open
from safetensors.numpy import save_file

from quantizers import Modelberth, emptied, llm_compressor, run

RANK = 64

# Prints the seconds that it takes once its imports are done.
MERGE = """
import sys, time, torch
from peft import PeftModel
from transformers import AutoModelForCausalLM, MistralForCausalLM
base, adapter, out = sys.argv[1:]
start = time.perf_counter()
model = PeftModel.from_pretrained(AutoModelForCausalLM.from_pretrained(base, dtype=torch.bfloat16), adapter)
model.merge_and_unload().save_pretrained(out, max_shard_size="600MB")
print(time.perf_counter() - start)
"""


def write_adapter(base, folder):
    random, factors, targets = np.random.default_rng(1), {}, set()
    for file in sorted(base.glob("*.safetensors")):
        with safe_open(file, "numpy") as tensors:
            for name in (it for it in tensors.keys() if it.endswith("_proj.weight")):
                rows, columns = tensors.get_slice(name).get_shape()
                targets.add(name.split(".")[-2])
                for part, shape in ("lora_A", (RANK, columns)), ("lora_B", (rows, RANK)):
                    key = "base_model.model." + name.replace("weight", part + ".weight")
                    factors[key] = 0.01 * random.standard_normal(shape, dtype=np.float32)
    save_file(factors, folder / "adapter_model.safetensors")
    config = {"peft_type": "LORA", "task_type": "CAUSAL_LM", "r": RANK, "lora_alpha": RANK, "target_modules": sorted(targets)}
    (folder / "adapter_config.json").write_text(json.dumps(config | {"base_model_name_or_path": str(base)}))
    return folder


def show(name, seconds, resident_mb, remark=""):
    print(f"{name:<44}{seconds:7.2f} s {resident_mb:7,.0f} MB  {remark}", flush=True)


def main(java, jar, work, base):
    ours, out = Modelberth(java, jar, work), work / "out"
    adapter = write_adapter(base, emptied(work / "adapter"))
    ours.quantize(adapter, emptied(out), "w4a16")  # Warms the page cache, and remembers the hashes.
    merge = run(sys.executable, "-c", MERGE, base, adapter, emptied(work / "merged"))
    merging = float(merge.stdout.split()[-1])
    compress = llm_compressor(work / "merged", emptied(out), 128)
    shutil.rmtree(work / "merged")
    run("sync")
    print("The peers' imports are not counted. Ours is the median of three whole processes.")
    show("peft: load, merge and save", merging, merge.resident_mb)
    show("llm-compressor", compress.seconds, compress.resident_mb)
    alone = None
    for name, model in ("the base alone", base), ("the adapter", adapter):
        runs = [ours.quantize(model, emptied(out), "w4a16") for _ in range(3)]
        seconds = sorted(it.seconds for it in runs)[1]
        remark = f"{(merging + compress.seconds) / seconds:.1f}x as fast, {seconds / alone:.2f}x the base's time" if alone else ""
        show(f"modelberth, {name}", seconds, max(it.resident_mb for it in runs), remark)
        alone = seconds
    shutil.rmtree(out)


main(sys.argv[1], sys.argv[2], Path(sys.argv[3]), Path(sys.argv[4]))
