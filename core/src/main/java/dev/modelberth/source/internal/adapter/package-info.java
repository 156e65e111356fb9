/** peft's adapters, merged into their base as its rows are read. */
@NullMarked
package dev.modelberth.source.internal.adapter;

import org.jspecify.annotations.NullMarked;
