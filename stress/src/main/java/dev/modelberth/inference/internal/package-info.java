/** The wire: HTTP, request bodies and replies. Not API, and may change in any release. */
@NullMarked
package dev.modelberth.inference.internal;

import org.jspecify.annotations.NullMarked;
