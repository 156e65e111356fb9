/**
 * Runs containers as Kubernetes Jobs and serves models through KServe. Start with {@link
 * dev.modelberth.kubernetes.Cluster}.
 */
@NullMarked
package dev.modelberth.kubernetes;

import org.jspecify.annotations.NullMarked;
