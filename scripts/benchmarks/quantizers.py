"""Runs Modelberth's quantizer and its peers as whole processes, and measures them."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

CORES = int(os.environ.get("CORES") or os.cpu_count())

# Prints the seconds that it takes once its imports are done.
MODEL_FREE_PTQ = """
import sys, time
from compressed_tensors.quantization import preset_name_to_scheme
from llmcompressor import model_free_ptq
model, out, group_size, workers = sys.argv[1:]
scheme = preset_name_to_scheme("W4A16", ["Linear"])
scheme.weights.group_size = int(group_size)
start = time.perf_counter()
model_free_ptq(model, out, scheme, ignore=["lm_head", "model.embed_tokens"], device="cpu",
               max_workers=int(workers))
print(time.perf_counter() - start)
"""


@dataclass
class Run:
    seconds: float
    resident_mb: float
    stdout: str
    weights: Path | None = None

    @property
    def size(self):
        """The bytes of the weight files."""
        files = self.weights.glob("*.safetensors") if self.weights.is_dir() else [self.weights]
        return sum(file.stat().st_size for file in files)


def run(*command):
    with tempfile.TemporaryFile() as errors:
        start = time.perf_counter()
        process = subprocess.Popen(list(map(str, command)), stdout=subprocess.PIPE, stderr=errors)
        stdout = process.stdout.read().decode()
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        if status != 0:
            errors.seek(0)
            sys.exit(f"{command[0]} failed:\n{stdout}{errors.read().decode()[-2000:]}")
    kilobytes = usage.ru_maxrss / (1024 if sys.platform == "darwin" else 1)
    return Run(seconds, kilobytes * 1024 / 1e6, stdout)


def emptied(folder):
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    return folder


class Modelberth:
    def __init__(self, java, jar, work):
        self.java, self.jar, self.home = java, jar, work / "home"

    def command(self, *words):
        return run(self.java, "-jar", self.jar, "--json", "--home", self.home, *words)

    def calibrate(self, model, file, *options):
        """The home keeps the result, so only the first call takes time."""
        self.command("calibrate", model, "--to", file, "--threads", CORES, *options)
        return file

    def quantize(self, model, store, recipe, *options):
        result = self.command("quantize", model, "--to", store, "--recipe", recipe, *options)
        folder = Path(json.loads(result.stdout)["location"])
        result.weights = folder / "model.gguf" if (folder / "model.gguf").exists() else folder
        return result


def llama_quantize(bf16, out, recipe, *options):
    result = run("llama-quantize", *options, bf16, out / "model.gguf", recipe, CORES)
    result.weights = out / "model.gguf"
    return result


def llm_compressor(model, out, group_size):
    result = run(sys.executable, "-c", MODEL_FREE_PTQ, model, out, group_size, CORES)
    result.seconds = float(result.stdout.split()[-1])
    result.weights = out
    return result
