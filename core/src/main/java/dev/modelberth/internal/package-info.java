/** What core's packages share and users don't. Nothing here is API. */
@NullMarked
package dev.modelberth.internal;

import org.jspecify.annotations.NullMarked;
