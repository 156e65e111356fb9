/** Where models come from: a folder or the Hugging Face Hub, read in place and in ranges. */
@NullMarked
package dev.modelberth.source;

import org.jspecify.annotations.NullMarked;
