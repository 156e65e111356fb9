/** Keeps finished models as verified artifacts, in a folder or any other object store. */
@NullMarked
package dev.modelberth.store;

import org.jspecify.annotations.NullMarked;
