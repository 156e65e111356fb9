/** Weight files, and the rows of their tensors as floats. */
@NullMarked
package dev.modelberth.source.internal.weights;

import org.jspecify.annotations.NullMarked;
