/** Measures how far a served model's predictions are from a reference's. */
@NullMarked
package dev.modelberth.fidelity;

import org.jspecify.annotations.NullMarked;
