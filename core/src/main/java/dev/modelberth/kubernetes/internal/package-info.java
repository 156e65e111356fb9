/** What an upload Job and its worker agree on. Not for hosts. */
@NullMarked
package dev.modelberth.kubernetes.internal;

import org.jspecify.annotations.NullMarked;
