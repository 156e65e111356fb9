/** Picks, reads and verifies the files of a snapshot. */
@NullMarked
package dev.modelberth.source.internal.files;

import org.jspecify.annotations.NullMarked;
