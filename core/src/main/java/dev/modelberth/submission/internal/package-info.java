/** How submissions are named and stored. Nothing here is API. */
@NullMarked
package dev.modelberth.submission.internal;

import org.jspecify.annotations.NullMarked;
