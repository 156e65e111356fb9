/** Short hosts that show the public API. */
@NullMarked
package dev.modelberth.examples;

import org.jspecify.annotations.NullMarked;
