/** config.json, as transformers reads it. */
@NullMarked
package dev.modelberth.source.internal.config;

import org.jspecify.annotations.NullMarked;
