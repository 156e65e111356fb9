/** Reads, encodes and writes an artifact in bounded memory. */
@NullMarked
package dev.modelberth.quantize.internal.streaming;

import org.jspecify.annotations.NullMarked;
