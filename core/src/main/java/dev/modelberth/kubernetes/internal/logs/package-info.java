/** Reads a container's log whole, over connections that break. */
@NullMarked
package dev.modelberth.kubernetes.internal.logs;

import org.jspecify.annotations.NullMarked;
