/** Makes, paces, sends and times the requests of a check. */
@NullMarked
package dev.modelberth.stress.internal.load;

import org.jspecify.annotations.NullMarked;
