/** Lays results out as text, and as a page with charts. */
@NullMarked
package dev.modelberth.stress.internal.report;

import org.jspecify.annotations.NullMarked;
