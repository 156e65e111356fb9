"""Loads each artifact in vLLM, and compares its log-probabilities with transformers' on the same files.

Usage: agreement.py ARTIFACT..., each with the file that expected.py wrote beside it.

vLLM is imported once, and each artifact gets a forked process with an engine of its own.
"""

import json
import os
import re
import sys
import traceback
from pathlib import Path

os.environ["VLLM_ENABLE_V1_MULTIPROCESSING"] = "0"

import numpy
import vllm
import vllm.v1.worker.cpu_worker  # Imported before the fork, so that no engine waits for it.
from vllm import LLM, PoolingParams, SamplingParams
from vllm.lora.request import LoRARequest
from vllm.model_executor.models import registry

# vLLM would import itself again to look at each architecture, though the fork already keeps them apart.
registry._run_in_subprocess = lambda function: function()

# The mean difference, as a share of the values' own spread. vLLM computes in BF16, and transformers
# here in float32. FP8 also rounds the activations, which each does at other places.
TOLERANCE = {"fp8": 0.1}
USUAL_TOLERANCE = 0.05
NO_KERNEL = re.compile(r"(?m)^\w+Error: (Failed to find a kernel|No \w+ MoE backend supports|Unsupported FP8 MoE backend: NONE)")


def compute(folder, expected):
    adapter = LoRARequest("adapter", 1, str(folder)) if folder.name == "unmerged" else None
    model = folder.with_name("base") if adapter else folder
    # As a compiled engine does. The CPU's own kernel is wrong for latent attention without YaRN.
    rope_in_torch = {"custom_ops": ["-rotary_embedding"]}
    engine = LLM(str(model), enable_lora=bool(adapter), max_logprobs=-1, max_model_len=128, max_num_batched_tokens=512, max_num_seqs=16, enforce_eager=True,
                 kv_cache_memory_bytes=64 << 20, compilation_config=rope_in_torch, distributed_executor_backend="uni")
    prompts = [{"prompt_token_ids": ids} for ids in expected["prompts"]]
    if expected["classifier"]:
        results = engine.classify(prompts, pooling_params=PoolingParams(use_activation=False), use_tqdm=False)
        return [value for result in results for value in result.outputs.probs]
    if adapter:
        # This build fails on a prompt's log-probabilities beside an adapter, so each position is a request.
        steps = [(ids[:end], ids[end]) for ids in expected["prompts"] for end in range(1, len(ids))]
        results = engine.generate([{"prompt_token_ids": ids} for ids, _ in steps], SamplingParams(max_tokens=1, logprobs=-1),
                                  lora_request=adapter, use_tqdm=False)
        return [result.outputs[0].logprobs[0][token].logprob for result, (_, token) in zip(results, steps)]
    results = engine.generate(prompts, SamplingParams(max_tokens=1, prompt_logprobs=0), use_tqdm=False)
    return [
        chances[token].logprob
        for result in results
        for token, chances in zip(result.prompt_token_ids[1:], result.prompt_logprobs[1:])
    ]


def in_child(folder, expected):
    """vLLM's values, or None if it failed, and its log."""
    log, result = folder.with_suffix(".log"), folder.with_suffix(".actual")
    result.unlink(missing_ok=True)
    if (child := os.fork()) == 0:
        with log.open("w") as output:
            os.dup2(output.fileno(), 1)
            os.dup2(output.fileno(), 2)
        try:
            result.write_text(json.dumps(compute(folder, expected)))
        except BaseException:
            traceback.print_exc()
        sys.stdout.flush()
        os._exit(0)
    os.waitpid(child, 0)
    return json.loads(result.read_text()) if result.exists() else None, log.read_text()


def check(folder):
    expected = json.loads(folder.with_suffix(".expected").read_text())
    actual, log = in_child(folder, expected)
    if actual is None:
        if reason := NO_KERNEL.search(log):
            return True, f"not run, for want of a kernel on this CPU ({reason.group(1)})"
        return False, f"FAILED to load: {log.strip().splitlines()[-1][:200]}"
    differences = numpy.abs(numpy.array(actual) - expected["values"])
    share = differences.mean() / numpy.std(expected["values"])
    good = share <= TOLERANCE.get(folder.name, USUAL_TOLERANCE)
    figures = f"mean {differences.mean():.4f} ({share:.1%} of the spread), most {differences.max():.4f}"
    unquantized = folder.with_name("as-is.expected")
    source = numpy.array(json.loads(unquantized.read_text())["values"]) if unquantized.exists() else None
    if folder.name == "fp8" and source is not None:
        # Two roundings of the activations are at most about 1.4 times as far apart as one is from the source.
        rounding = numpy.abs(source - expected["values"]).mean()
        good = differences.mean() <= 1.5 * rounding
        figures += f"; transformers' is {rounding:.4f} from the source"
    if folder.name.startswith("w4a16") and source is not None:
        # The control: the check must be fine enough to tell the artifact from its source.
        from_source = numpy.abs(source - actual).mean()
        good &= differences.mean() < from_source / 2
        figures += f"; {from_source:.4f} from the source"
    return good, f"{'ok' if good else 'FAILED'}: {figures}"


def main(folders):
    print(f"vLLM {vllm.__version__}, difference from transformers", flush=True)
    passed = True
    for folder in folders:
        good, outcome = check(folder)
        print(f"{folder.parent.name:26}{folder.name:18}{outcome}", flush=True)
        passed &= good
    sys.exit(0 if passed else "vLLM does not agree with transformers on every artifact.")


if __name__ == "__main__":
    main([Path(argument) for argument in sys.argv[1:]])
