"""Writes random BF16 weights in Mistral Nemo's shapes, one file a layer, with a tied embedding.

usage: nemo_shaped.py TOKENIZER_FOLDER LAYERS OUT_FOLDER [EXPERTS]

With EXPERTS, each layer has that many of Qwen3-MoE's in place of its MLP.
"""

import json
import os
import shutil
import struct
import sys
from pathlib import Path

import numpy as np

HIDDEN, MLP, HEADS, KV_HEADS, HEAD = 5120, 14336, 32, 8, 128
VOCABULARY = int(os.environ.get("VOCABULARY", 49152))
EXPERT = 768

LAYER = {
    "input_layernorm": [HIDDEN],
    "mlp.down_proj": [HIDDEN, MLP],
    "mlp.gate_proj": [MLP, HIDDEN],
    "mlp.up_proj": [MLP, HIDDEN],
    "post_attention_layernorm": [HIDDEN],
    "self_attn.k_proj": [KV_HEADS * HEAD, HIDDEN],
    "self_attn.o_proj": [HIDDEN, HEADS * HEAD],
    "self_attn.q_proj": [HEADS * HEAD, HIDDEN],
    "self_attn.v_proj": [KV_HEADS * HEAD, HIDDEN],
}

random = np.random.default_rng(1)


def bf16(values):
    return (values.astype(np.float32).view(np.uint32) >> 16).astype("<u2")


# Drawing every weight would take longer than the benchmark, so tensors are cut from a pool.
POOL = bf16(random.standard_normal(1 << 24) * 0.02)
CUT = 1 << 22


def write(path, shapes):
    header, offset = {"__metadata__": {"format": "pt"}}, 0
    for name, shape in shapes.items():
        end = offset + 2 * int(np.prod(shape))
        header[name] = {"dtype": "BF16", "shape": shape, "data_offsets": [offset, end]}
        offset = end
    text = json.dumps(header).encode()
    text += b" " * (-len(text) % 8)
    with open(path, "wb") as file:
        file.write(struct.pack("<Q", len(text)) + text)
        for shape in shapes.values():
            if len(shape) == 1:
                file.write(bf16(random.uniform(0.5, 1.5, shape)))
                continue
            for left in range(shape[0] * shape[1], 0, -CUT):
                start = random.integers(len(POOL) - CUT)
                file.write(POOL[start : start + min(left, CUT)])
    return offset


def with_experts(count):
    shapes = {name: shape for name, shape in LAYER.items() if not name.startswith("mlp.")}
    shapes |= {"mlp.gate": [count, HIDDEN], "self_attn.k_norm": [HEAD], "self_attn.q_norm": [HEAD]}
    for expert in range(count):
        shapes[f"mlp.experts.{expert}.down_proj"] = [HIDDEN, EXPERT]
        shapes[f"mlp.experts.{expert}.gate_proj"] = [EXPERT, HIDDEN]
        shapes[f"mlp.experts.{expert}.up_proj"] = [EXPERT, HIDDEN]
    return dict(sorted(shapes.items()))


def main(tokenizer, layers, out, experts=0):
    if (out / "config.json").exists():
        return
    out.mkdir(parents=True, exist_ok=True)
    files = [{"model.embed_tokens.weight": [VOCABULARY, HIDDEN], "model.norm.weight": [HIDDEN]}]
    modules = with_experts(experts) if experts else LAYER
    for layer in range(layers):
        files.append({f"model.layers.{layer}.{name}.weight": shape for name, shape in modules.items()})
    weight_map, size = {}, 0
    for number, shapes in enumerate(files, 1):
        name = f"model-{number:05}-of-{len(files):05}.safetensors"
        size += write(out / name, shapes)
        weight_map.update(dict.fromkeys(shapes, name))
    index = {"metadata": {"total_size": size}, "weight_map": weight_map}
    (out / "model.safetensors.index.json").write_text(json.dumps(index))
    for name in "tokenizer.json", "tokenizer_config.json", "special_tokens_map.json":
        shutil.copy(tokenizer / name, out)
    config = {
        "architectures": ["MistralForCausalLM"],
        "model_type": "mistral",
        "hidden_size": HIDDEN,
        "intermediate_size": MLP,
        "num_attention_heads": HEADS,
        "num_key_value_heads": KV_HEADS,
        "head_dim": HEAD,
        "num_hidden_layers": layers,
        "vocab_size": VOCABULARY,
        "max_position_embeddings": 131072,
        "rms_norm_eps": 1e-5,
        "rope_theta": 1e6,
        "sliding_window": None,
        "tie_word_embeddings": True,
        "torch_dtype": "bfloat16",
    }
    if experts:
        config |= {"architectures": ["Qwen3MoeForCausalLM"], "model_type": "qwen3_moe"}
        config |= {"num_experts": experts, "num_experts_per_tok": 8, "moe_intermediate_size": EXPERT}
    (out / "config.json").write_text(json.dumps(config))


main(Path(sys.argv[1]), int(sys.argv[2]), Path(sys.argv[3]), *map(int, sys.argv[4:]))
