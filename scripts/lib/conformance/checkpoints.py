"""Converts checkpoints as their own libraries save them, and compares with what those compute.

Usage: checkpoints.py MODELS GOLDEN MODELBERTH_COMMAND..., where ConformanceModels wrote MODELS.
"""

import contextlib
import io
import json
import shutil
import subprocess
import sys
import tempfile
import warnings
from pathlib import Path

import gguf
import peft
import torch
import transformers
from safetensors.torch import load_file, save_file

import logits

MLP = ["gate_proj", "up_proj", "down_proj"]
EXPERTS = ["mlp.experts.gate_up_proj", "mlp.experts.down_proj"]
PAIR = ["embed_tokens", "lm_head"]

# Each name's base, whether its vocabulary is grown, and its options.
ADAPTERS = {
    "all linear": ("qwen3", False, {"target_modules": "all-linear"}),
    "regex, one layer": ("llama", False, {"target_modules": r".*layers\.1\..*_proj"}),
    "DoRA with biases": ("qwen2", False, {"use_dora": True, "bias": "all", "target_modules": ["q_proj", *MLP]}),
    "tied pair targeted": ("llama", False, {"target_modules": PAIR}),
    "tied pair kept tied": ("llama", False, {"target_modules": ["embed_tokens"], "ensure_weight_tying": True}),
    "tied pair saved": ("llama", True, {"modules_to_save": PAIR}),
    "tied head saved": ("llama", True, {"modules_to_save": ["lm_head"]}),
    "saved and kept tied": ("llama", True, {"modules_to_save": ["embed_tokens"], "ensure_weight_tying": True}),
    "grown, targeted": ("mistral", True, {"target_modules": ["v_proj", *PAIR]}),
    "grown, tokens": ("llama", True, {"trainable_token_indices": [515, 513, 40]}),
    "tokens of both": ("qwen2", False, {"trainable_token_indices": {"embed_tokens": [7, 9], "lm_head": [30]}}),
    "saved norms": ("gemma2", False, {"modules_to_save": ["input_layernorm", "norm"]}),
    "scaled embedding": ("gemma3", False, {"target_modules": ["embed_tokens", "q_proj"]}),
    "behind a wrapper": ("mistral_3", False, {"target_modules": ["q_proj", *MLP]}),
    "fused experts": ("qwen3_moe", False, {"target_parameters": EXPERTS, "use_rslora": True}),
    "experts by module": ("mixtral", False, {"target_modules": ["q_proj", "w1", "w2", "w3", "gate"]}),
    "latent attention": ("deepseek_v3", False, {"target_modules": "all-linear"}),
    "reward head": ("llama", False, {"task_type": "SEQ_CLS"}),
    "pickled": ("phi3", False, {"target_modules": "all-linear"}),
}


def convert(source, recipe):
    options = ("--json", "--home", work / "home", "--to", work / "store", "--recipe", recipe)
    result = json.loads(subprocess.run([*modelberth, "quantize", source, *options], capture_output=True).stdout)
    return Path(result["location"]) if "location" in result else sys.exit(f"{source}: {result['error']}")


def check_adapter(name, base, grown, options):
    """Moves whatever is trainable at random, and compares the live model with our merge of what it saved."""
    base = shutil.copytree(models / base / "source", work / name / "base")
    # In F32 nothing is rounded, so a router can't tip over and the comparison is all but exact.
    save_file({key: it.float() for key, it in load_file(base / "model.safetensors").items()}, base / "model.safetensors")
    model = logits.load_as(base, True, num_labels=1) if "task_type" in options else logits.load(base)
    if grown:
        model.resize_token_embeddings(520, mean_resizing=False)
    model = peft.get_peft_model(model, peft.LoraConfig(**{"r": 4, "target_modules": ["v_proj"], **options})).eval()
    for weight in model.parameters():
        if weight.requires_grad:
            weight.add_(0.04 * torch.randn_like(weight))
    model.save_pretrained(work / name / "adapter", safe_serialization=name != "pickled")
    ours, _ = logits.distance(model.get_base_model(), logits.load(convert(work / name / "adapter", "as-is")))
    with model.disable_adapter():
        ids = torch.tensor([logits.random_ids(64, 0)])
        without = model(input_ids=ids).logits
    moved = (model(input_ids=ids).logits - without).abs().mean().item()
    return report(name, abs(ours) < 1e-6 and moved > 0.1, f"{abs(ours):.0e} from peft; the adapter moves a logit by {moved:.3f}")


def same_tensors(one, other):
    tensors = (gguf.GGUFReader(convert(it, "bf16") / "model.gguf").tensors for it in (one, other))
    ours, expected = ({it.name: it.data.tobytes() for it in each} for each in tensors)
    return ours == expected


def copy_without_weights(source, name):
    return shutil.copytree(source, work / name, ignore=shutil.ignore_patterns("model*"))


def check_sharded_pickle():
    source = models / "qwen2/source"
    folder, weights, index = copy_without_weights(source, "pickles"), load_file(source / "model.safetensors"), {}
    for shard in range(2):
        part = dict(list(weights.items())[shard::2])
        index |= dict.fromkeys(part, file := f"pytorch_model-0000{shard + 1}-of-00002.bin")
        torch.save(part, folder / file)
    (folder / "pytorch_model.bin.index.json").write_text(json.dumps({"metadata": {}, "weight_map": index}))
    return report("sharded pickle", same_tensors(folder, source), "the tensors of its safetensors")


def check_fp8(name, folder):
    """transformers dequantizes on a CPU, and what it comes to is saved as the expected model."""
    with contextlib.redirect_stderr(io.StringIO()):  # compressed-tensors' progress bars
        model = transformers.AutoModelForCausalLM.from_pretrained(folder, dtype=torch.bfloat16)
        model(torch.tensor([[5]]))
    twin = copy_without_weights(models / "mistral/source", name + " twin")
    state = {key: value.bfloat16() for key, value in model.state_dict().items() if "scale" not in key and "zero" not in key}
    save_file(state, twin / "model.safetensors")
    return report(name, same_tensors(folder, twin), "the tensors that transformers dequantizes")


def block_fp8():
    source = models / "mistral/source"
    folder, weights = copy_without_weights(source, "block"), load_file(source / "model.safetensors")
    for name in [it for it in weights if it.endswith("_proj.weight")]:
        rows, columns = weights[name].shape
        blocks = weights[name].float().reshape(rows // 64, 64, columns // 128, 128)
        scales = blocks.abs().amax((1, 3), keepdim=True) / 448
        weights[name] = (blocks / scales).to(torch.float8_e4m3fn).reshape(rows, columns)
        weights[name + "_scale_inv"] = scales[:, 0, :, 0].contiguous()
    save_file(weights, folder / "model.safetensors")
    config = json.loads((folder / "config.json").read_text())
    config["quantization_config"] = {"quant_method": "fp8", "activation_scheme": "dynamic", "weight_block_size": [64, 128]}
    (folder / "config.json").write_text(json.dumps(config))
    return folder


def write_pickles(folder):
    """A model with tied, sliced and transposed tensors, in both of torch's formats and as safetensors."""
    torch.manual_seed(1)
    config = transformers.LlamaConfig(
        hidden_size=16, intermediate_size=24, num_hidden_layers=1, num_attention_heads=2, vocab_size=8, tie_word_embeddings=True
    )
    model = transformers.LlamaForCausalLM(config).bfloat16()
    model.save_pretrained(folder)
    (folder / "generation_config.json").unlink()
    state, mlp = model.state_dict(), "model.layers.0.mlp."
    both = torch.cat([state[mlp + "gate_proj.weight"], state[mlp + "up_proj.weight"]])
    state[mlp + "gate_proj.weight"], state[mlp + "up_proj.weight"] = both.chunk(2)
    state[mlp + "down_proj.weight"] = torch.nn.Parameter(state[mlp + "down_proj.weight"].T.contiguous().T)
    torch.save(state, folder / "zip.bin")
    torch.save(state, folder / "old.bin", _use_new_zipfile_serialization=False)
    torch.save({"model.norm.weight": torch.zeros(32)[::2]}, folder / "strided.bin")
    torch.save(model.model.norm, folder / "module.bin")


def report(name, good, detail):
    print(f"{name:26}{'ok' if good else 'FAILED':8}{detail}", flush=True)
    return good


if __name__ == "__main__":
    models, golden, modelberth = Path(sys.argv[1]), Path(sys.argv[2]), sys.argv[3:]
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    logits.logger.remove()
    warnings.simplefilter("ignore")
    print(f"peft {peft.__version__}, transformers {transformers.__version__}, torch {torch.__version__}")
    with tempfile.TemporaryDirectory() as temporary, torch.no_grad():
        work = Path(temporary)
        write_pickles(golden / "pickles")
        results = [check_adapter(name, *case) for name, case in ADAPTERS.items()]
        results += [check_sharded_pickle(), check_fp8("block FP8", block_fp8())]
        results += [check_fp8("compressed-tensors FP8", models / "mistral/fp8")]
    sys.exit(0 if all(results) else "Some checkpoints don't come out as the model that was saved.")
