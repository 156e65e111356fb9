/** The programs that {@code scripts/bench} runs. They use the public API alone. */
@NullMarked
package dev.modelberth.examples.bench;

import org.jspecify.annotations.NullMarked;
