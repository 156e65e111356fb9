/** The registry's tables and the JDBC beneath them. Nothing here is API. */
@NullMarked
package dev.modelberth.registry.internal;

import org.jspecify.annotations.NullMarked;
