/** Turns an artifact into an endpoint that has answered a real request, and removes it again. */
@NullMarked
package dev.modelberth.deploy;

import org.jspecify.annotations.NullMarked;
