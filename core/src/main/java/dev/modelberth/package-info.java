/** The front door: {@link dev.modelberth.Modelberth}, pipelines, and the built-in stages. */
@NullMarked
package dev.modelberth;

import org.jspecify.annotations.NullMarked;
