/** What Jobs and services share: ownership, pods, their problems and deadlines. */
@NullMarked
package dev.modelberth.kubernetes.internal.workload;

import org.jspecify.annotations.NullMarked;
