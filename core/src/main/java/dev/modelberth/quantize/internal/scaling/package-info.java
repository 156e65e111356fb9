/** Rescales columns before they are rounded. */
@NullMarked
package dev.modelberth.quantize.internal.scaling;

import org.jspecify.annotations.NullMarked;
