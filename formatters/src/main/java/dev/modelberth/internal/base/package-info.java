/** The plumbing that all three modules share. Nothing here is API. */
@NullMarked
package dev.modelberth.internal.base;

import org.jspecify.annotations.NullMarked;
