"""Shows how w4a16's time and memory grow with the model, and what the Vector API adds.

usage: quantize_scale.py JAVA JAR WORK
"""

import shutil
import sys
from pathlib import Path

from quantizers import Modelberth, emptied

VECTOR = ["--add-modules=jdk.incubator.vector", "-XX:+UseSerialGC", "-Xmn32m"]

work = Path(sys.argv[3])
ours = Modelberth(sys.argv[1], sys.argv[2], work)
out = work / "out"

for name, flags in ("nemo-1", []), ("experts-160", []), ("nemo-19", []), ("nemo-19", VECTOR):
    model = work / name
    if not flags:  # Remembers the hashes, and warms the page cache.
        ours.quantize(model, emptied(out), "w4a16")
    result = ours.quantize(model, emptied(out), "w4a16", jvm_flags=flags)
    gigabytes = sum(file.stat().st_size for file in model.glob("*.safetensors")) / 1e9
    print(
        f"{name:<12}{gigabytes:6.2f} GB {result.seconds:6.2f} s",
        f"{result.seconds / gigabytes:5.2f} s/GB {result.resident_mb:4.0f} MB resident ",
        " ".join(flags) or "no JVM flags",
        flush=True,
    )
shutil.rmtree(out)
