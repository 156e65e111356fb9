/** What a developer submits, and what the registry knows of it afterwards. */
@NullMarked
package dev.modelberth.submission;

import org.jspecify.annotations.NullMarked;
