/** Ratings from votes, the choice of the next battle, and the rule that ends a model's trial. */
@NullMarked
package dev.modelberth.arena;

import org.jspecify.annotations.NullMarked;
