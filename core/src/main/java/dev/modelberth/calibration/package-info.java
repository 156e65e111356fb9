/** Measures a model's activations on real conversations, for the quantizer to spend its bits by. */
@NullMarked
package dev.modelberth.calibration;

import org.jspecify.annotations.NullMarked;
