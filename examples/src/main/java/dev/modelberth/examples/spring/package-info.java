/** A Spring Boot host. Spring is not in {@code modelberth.jar}; see examples/consumers. */
@NullMarked
package dev.modelberth.examples.spring;

import org.jspecify.annotations.NullMarked;
