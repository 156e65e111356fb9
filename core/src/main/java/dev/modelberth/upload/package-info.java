/** Where an artifact's files are made: in the host, or elsewhere. */
@NullMarked
package dev.modelberth.upload;

import org.jspecify.annotations.NullMarked;
