/** A snapshot as a model: its tensors, checked against its family. */
@NullMarked
package dev.modelberth.source.internal.checkpoint;

import org.jspecify.annotations.NullMarked;
