/** A kit for testing a host's own stage, with no server and with any test framework. */
@NullMarked
package dev.modelberth.testing;

import org.jspecify.annotations.NullMarked;
