/** Turns rows of weights into the bytes of each encoding. */
@NullMarked
package dev.modelberth.quantize.internal.kernels;

import org.jspecify.annotations.NullMarked;
