/** Safetensors, configs and architectures, shared with the quantizer. Not part of the API. */
@NullMarked
package dev.modelberth.source.internal;

import org.jspecify.annotations.NullMarked;
