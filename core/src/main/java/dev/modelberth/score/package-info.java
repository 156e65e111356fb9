/** Judges replies: reward models, safety scorers and the family-friendly score. */
@NullMarked
package dev.modelberth.score;

import org.jspecify.annotations.NullMarked;
