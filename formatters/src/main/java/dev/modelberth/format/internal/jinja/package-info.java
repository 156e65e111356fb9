/**
 * Jinja as transformers sets it up for chat templates. A template works on the few value types of
 * this package alone, with no reflection, and within limits. Nothing here is API.
 */
@NullMarked
package dev.modelberth.format.internal.jinja;

import org.jspecify.annotations.NullMarked;
