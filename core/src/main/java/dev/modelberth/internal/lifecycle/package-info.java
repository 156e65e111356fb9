/** A submission's way in and out: admission, maintenance, retirement and orphans. Not API. */
@NullMarked
package dev.modelberth.internal.lifecycle;

import org.jspecify.annotations.NullMarked;
