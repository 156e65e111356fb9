/** One description for each family of models. */
@NullMarked
package dev.modelberth.source.internal.families;

import org.jspecify.annotations.NullMarked;
