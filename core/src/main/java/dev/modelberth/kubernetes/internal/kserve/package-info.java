/** Renders an InferenceService, and follows it until it answers. */
@NullMarked
package dev.modelberth.kubernetes.internal.kserve;

import org.jspecify.annotations.NullMarked;
