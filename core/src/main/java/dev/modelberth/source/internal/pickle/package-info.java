/** PyTorch's pickled weights, read as data. Nothing in them is executed. */
@NullMarked
package dev.modelberth.source.internal.pickle;

import org.jspecify.annotations.NullMarked;
