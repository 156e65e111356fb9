/** Splits replies between two releases, and weighs what is seen of them. */
@NullMarked
package dev.modelberth.route.internal;

import org.jspecify.annotations.NullMarked;
