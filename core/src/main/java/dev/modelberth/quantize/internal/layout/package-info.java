/** What an artifact is made of, known before any weight is read. */
@NullMarked
package dev.modelberth.quantize.internal.layout;

import org.jspecify.annotations.NullMarked;
