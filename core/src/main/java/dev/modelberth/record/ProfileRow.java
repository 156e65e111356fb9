package dev.modelberth.record;

import dev.modelberth.stress.ProfileResult;

/**
 * One step of a record's {@code latencies}. Times are in seconds.
 *
 * @param batchSize the requests in flight at once
 * @param throughput requests a second
 */
public record ProfileRow(
    int batchSize, double throughput, double latencyMean, double latencyP50, double latencyP90) {
  ProfileResult.Step toStep() {
    return ProfileResult.Step.of(batchSize, throughput, latencyMean, latencyP50, latencyP90);
  }
}
