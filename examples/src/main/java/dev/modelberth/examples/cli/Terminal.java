package dev.modelberth.examples.cli;

import java.io.InputStream;
import java.io.PrintStream;

/**
 * The streams of one invocation.
 *
 * @param interactive whether a person watches, so that colours and progress bars are welcome
 */
record Terminal(InputStream in, PrintStream out, PrintStream err, boolean interactive) {}
