/** Exact percentiles, confidence bounds, histograms and timelines. */
@NullMarked
package dev.modelberth.stress.internal.statistics;

import org.jspecify.annotations.NullMarked;
