/** The connection to the API server, its names and its permissions. */
@NullMarked
package dev.modelberth.kubernetes.internal.client;

import org.jspecify.annotations.NullMarked;
