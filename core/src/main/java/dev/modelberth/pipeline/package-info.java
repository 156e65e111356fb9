/** Stages, and what a run of them gives. It knows nothing of models. */
@NullMarked
package dev.modelberth.pipeline;

import org.jspecify.annotations.NullMarked;
