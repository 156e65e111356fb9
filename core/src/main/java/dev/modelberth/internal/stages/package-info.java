/** The built-in stages. Each uses only what a host's own stage can. Nothing here is API. */
@NullMarked
package dev.modelberth.internal.stages;

import org.jspecify.annotations.NullMarked;
