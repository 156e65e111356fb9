/** What the deployers share. Not part of the API. */
@NullMarked
package dev.modelberth.deploy.internal;

import org.jspecify.annotations.NullMarked;
