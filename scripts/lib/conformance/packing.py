"""Prints the hashes that KernelsTest expects, from compressed-tensors' own code.

usage: .tools/peers/bin/python scripts/lib/conformance/packing.py
"""

import hashlib

import torch
from compressed_tensors.compressors.pack_quantized import pack_to_int32
from compressed_tensors.quantization import QuantizationArgs, quantize
from compressed_tensors.quantization.utils import calculate_qparams

ROWS, COLUMNS = 300, 384


def weights():
    """The BF16 matrix of KernelsTest.reference(): random bits, 8 binades, and a row of zeros."""
    state, bits = 1, []
    for _ in range(ROWS * COLUMNS):
        state = (state * 1664525 + 1013904223) % 2**32
        bits.append((state >> 16 & 0x83FF) | 0x3800)
    matrix = torch.tensor(bits).to(torch.uint16).view(torch.bfloat16).view(ROWS, COLUMNS)
    matrix[1] = 0
    return matrix


def show(name, *tensors):
    data = b"".join(tensor.contiguous().view(torch.uint8).numpy().tobytes() for tensor in tensors)
    print(name, hashlib.sha256(data).hexdigest()[:16])


def scales(matrix, args, group):
    groups = matrix.view(ROWS, -1, group)
    return calculate_qparams(groups.amin(-1), groups.amax(-1), args)


matrix = weights()
for bits, group in (4, 128), (4, 64), (4, 32), (8, 128):
    args = QuantizationArgs(num_bits=bits, strategy="group", group_size=group)
    scale, zero = scales(matrix, args, group)
    show(f"{bits}, {group},", pack_to_int32(quantize(matrix, scale, zero, args, torch.int8), bits), scale)

# We divide in F32, which spares FP8 a second rounding.
args = QuantizationArgs(num_bits=8, type="float", strategy="channel")
scale, _ = scales(matrix, args, COLUMNS)
show("fp8", quantize(matrix.float(), scale.float(), None, args, torch.float8_e4m3fn), scale)
