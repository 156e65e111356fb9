"""Times each recipe beside its peer. Sources are in the page cache, and our hashes remembered.

usage: quantize.py JAVA JAR WORK MODEL RECIPE...
"""

import shutil
import sys
from pathlib import Path

from quantizers import Modelberth, emptied, llama_quantize, llm_compressor, run

java, jar, work, model = sys.argv[1], sys.argv[2], Path(sys.argv[3]), Path(sys.argv[4])
ours = Modelberth(java, jar, work)
out = work / "out"


def show(name, result, remark=""):
    print(f"{name:<36}{result.seconds:7.2f} s {result.resident_mb:7,.0f} MB  {remark}", flush=True)


def compare(peer_name, peer, *variants):
    size = peer.size
    show(peer_name, peer)
    for variant in variants:
        words = variant.replace("calibrated", "").split()
        words += ["--calibration", imatrix] if "calibrated" in variant else []
        runs = [ours.quantize(model, emptied(out), *words) for _ in range(3)]
        median = sorted(runs, key=lambda result: result.seconds)[1]
        median.resident_mb = max(result.resident_mb for result in runs)
        remark = f"{peer.seconds / median.seconds:.1f}x as fast, {median.size / size:.4f}x the size"
        show(f"  modelberth {variant}", median, remark)


# llama-quantize starts from this. Making it also warms the page cache and remembers the hashes.
bf16 = ours.quantize(model, work / "bf16", "bf16").weights
imatrix = ours.calibrate(model, work / "imatrix.gguf", "--tokens", 1024)
run("cksum", bf16, *model.glob("*.safetensors"))
run("sync")
print(f"{bf16.stat().st_size / 1e9:.2f} GB of BF16. Ours is the median of three, with no JVM flags.")
show("cp", run("cp", "-R", model, emptied(out)))
for recipe in sys.argv[5:]:
    if recipe == "w4a16":
        peer = llm_compressor(model, emptied(out), 128)
        compare("llm-compressor, imports not counted", peer, "w4a16", "w4a16 --plain", "w4a16 calibrated")
    elif recipe.endswith("+imatrix"):
        name = recipe.removesuffix("+imatrix")
        peer = llama_quantize(bf16, emptied(out), name, "--imatrix", imatrix)
        compare(f"llama-quantize {name} --imatrix", peer, f"{name} calibrated")
    else:
        compare(f"llama-quantize {recipe}", llama_quantize(bf16, emptied(out), recipe), recipe)
shutil.rmtree(out)
