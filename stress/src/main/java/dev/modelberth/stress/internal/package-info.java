/** Units, value checks and JSON values that the whole package shares. */
@NullMarked
package dev.modelberth.stress.internal;

import org.jspecify.annotations.NullMarked;
