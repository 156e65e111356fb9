/** Endpoints, generation parameters and a client for model servers. */
@NullMarked
package dev.modelberth.inference;

import org.jspecify.annotations.NullMarked;
