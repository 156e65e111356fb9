/** Turns stored submissions into records, and back. Nothing here is API. */
@NullMarked
package dev.modelberth.internal.records;

import org.jspecify.annotations.NullMarked;
