/**
 * Serves adapters on servers of their base: places them, moves them, and removes what is unused.
 */
@NullMarked
package dev.modelberth.internal.sharing;

import org.jspecify.annotations.NullMarked;
