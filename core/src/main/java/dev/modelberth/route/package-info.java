/**
 * Names that stay while releases come and go. Start at {@link dev.modelberth.route.Routes} and
 * {@link dev.modelberth.route.Promotion}.
 */
@NullMarked
package dev.modelberth.route;

import org.jspecify.annotations.NullMarked;
