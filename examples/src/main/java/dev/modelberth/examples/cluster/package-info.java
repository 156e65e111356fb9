/** A host that releases a model on Kubernetes. */
@NullMarked
package dev.modelberth.examples.cluster;

import org.jspecify.annotations.NullMarked;
