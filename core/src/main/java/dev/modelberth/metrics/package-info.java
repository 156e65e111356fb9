/** Metrics of runs, for a host that has Micrometer. Modelberth does not bring it in. */
@NullMarked
package dev.modelberth.metrics;

import org.jspecify.annotations.NullMarked;
