/** The command line: a thin host over the public API. */
@NullMarked
package dev.modelberth.examples.cli;

import org.jspecify.annotations.NullMarked;
