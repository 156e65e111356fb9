package dev.modelberth;

import java.util.List;
import java.util.stream.Collectors;

/** The status has changed, but something could not be removed or stopped. It stays on record. */
public final class ResourceLeakException extends RuntimeException {
  private final List<Leak> leaks;

  ResourceLeakException(List<Leak> leaks) {
    super(
        leaks.stream()
            .map(Leak::toString)
            .collect(Collectors.joining("; ", "Still there, until a later try succeeds: ", "")));
    this.leaks = List.copyOf(leaks);
  }

  public List<Leak> leaks() {
    return leaks;
  }
}
