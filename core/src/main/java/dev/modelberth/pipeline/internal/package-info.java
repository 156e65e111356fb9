/** The durable engine, over a journal interface. Nothing here is API. */
@NullMarked
package dev.modelberth.pipeline.internal;

import org.jspecify.annotations.NullMarked;
