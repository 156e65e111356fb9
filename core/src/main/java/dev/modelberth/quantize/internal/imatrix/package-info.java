/** Reads llama.cpp's importance matrices, and matches them to a model. */
@NullMarked
package dev.modelberth.quantize.internal.imatrix;

import org.jspecify.annotations.NullMarked;
