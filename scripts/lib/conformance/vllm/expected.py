"""Writes what transformers makes of each artifact, for agreement.py to hold vLLM to.

Usage: expected.py ARTIFACT...
"""

import contextlib
import io
import json
import sys
from pathlib import Path

import torch

sys.path.insert(0, str(Path(__file__).parent.parent))
import logits


@torch.no_grad()
def outputs(folder):
    with contextlib.redirect_stderr(io.StringIO()):  # compressed-tensors' progress bars
        source = folder.with_name("source")
        unquantized_adapter = folder.name in ("as-is", "unmerged") and (source / "adapter_config.json").exists()
        model = logits.load(source if unquantized_adapter else folder)
        if logits.is_classifier(model):
            prompts = [logits.random_ids(24, seed) for seed in range(16)]
            return {"classifier": True, "prompts": prompts, "values": model(torch.tensor(prompts)).logits.flatten().tolist()}
        prompts = [logits.random_ids(96, seed) for seed in range(2)]
        ids = torch.tensor(prompts)
        following = model(ids).logits[:, :-1].log_softmax(-1).gather(-1, ids[:, 1:, None])
        return {"classifier": False, "prompts": prompts, "values": following.flatten().tolist()}


if __name__ == "__main__":
    logits.transformers.logging.set_verbosity_error()
    logits.transformers.logging.disable_progress_bar()
    logits.logger.remove()
    for artifact in map(Path, sys.argv[1:]):
        artifact.with_suffix(".expected").write_text(json.dumps(outputs(artifact)))
