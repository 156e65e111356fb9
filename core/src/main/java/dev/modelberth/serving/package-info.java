/** What a host lends to its stages, to talk to models and to serve them. */
@NullMarked
package dev.modelberth.serving;

import org.jspecify.annotations.NullMarked;
