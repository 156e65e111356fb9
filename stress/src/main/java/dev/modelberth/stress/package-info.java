/** Stress checks and load profiles of a model server, with their verdicts and reports. */
@NullMarked
package dev.modelberth.stress;

import org.jspecify.annotations.NullMarked;
