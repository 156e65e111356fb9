/** Lays out GGUF, for llama.cpp. */
@NullMarked
package dev.modelberth.quantize.internal.gguf;

import org.jspecify.annotations.NullMarked;
