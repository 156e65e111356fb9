/** Lays out compressed-tensors and plain safetensors, for vLLM. */
@NullMarked
package dev.modelberth.quantize.internal.safetensors;

import org.jspecify.annotations.NullMarked;
