/** Lays out an adapter by itself, for an engine to apply beside its base. */
@NullMarked
package dev.modelberth.quantize.internal.lora;

import org.jspecify.annotations.NullMarked;
