/**
 * Turns a model's weights into an artifact that an engine can serve: GGUF for llama.cpp, or
 * compressed-tensors for vLLM. Start at {@link dev.modelberth.quantize.Quantizer}.
 */
@NullMarked
package dev.modelberth.quantize;

import org.jspecify.annotations.NullMarked;
