/** Readers of users' files, shared with the other modules. Not part of the API. */
@NullMarked
package dev.modelberth.format.internal;

import org.jspecify.annotations.NullMarked;
