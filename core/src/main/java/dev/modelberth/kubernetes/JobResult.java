package dev.modelberth.kubernetes;

import java.util.List;

/**
 * A Job that succeeded.
 *
 * @param name its name in the cluster
 * @param logTail the last 40 lines of its pods, oldest first
 */
public record JobResult(String name, List<String> logTail) {
  public JobResult {
    logTail = List.copyOf(logTail);
  }
}
