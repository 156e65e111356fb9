"""Shows how w4a16's time and memory grow with the model.

usage: quantize_scale.py JAVA JAR WORK
"""

import shutil
import sys
from pathlib import Path

from quantizers import Modelberth, emptied

work = Path(sys.argv[3])
ours = Modelberth(sys.argv[1], sys.argv[2], work)
out = work / "out"

for name in "nemo-1", "experts-160", "nemo-19":
    model = work / name
    ours.quantize(model, emptied(out), "w4a16")  # Remembers the hashes, and warms the page cache.
    result = ours.quantize(model, emptied(out), "w4a16")
    gigabytes = sum(file.stat().st_size for file in model.glob("*.safetensors")) / 1e9
    print(
        f"{name:<12}{gigabytes:6.2f} GB {result.seconds:6.2f} s",
        f"{result.seconds / gigabytes:5.2f} s/GB {result.resident_mb:4.0f} MB resident",
        flush=True,
    )
shutil.rmtree(out)
