/** What a run measured, and the reasons to doubt it. */
@NullMarked
package dev.modelberth.stress.internal.results;

import org.jspecify.annotations.NullMarked;
