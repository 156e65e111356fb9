package dev.modelberth.pipeline;

import java.util.Map;

/**
 * Something outside the journal that a stage creates, as data: enough for a {@link Reclaimer} in
 * another process to remove it.
 *
 * @param kind chooses the reclaimer, such as {@code acme.dns}
 * @param name tells it from the submission's other resources of that kind
 * @param data anything else that the reclaimer needs, but no secret
 */
public record Resource(String kind, String name, Map<String, String> data) {
  public Resource {
    if (kind.isBlank() || name.isBlank()) {
      throw new IllegalArgumentException(
          "A resource needs a kind and a name, not '" + kind + "' and '" + name + "'.");
    }
    data = Map.copyOf(data);
  }

  /** Returns a resource that its name is enough to find. */
  public static Resource of(String kind, String name) {
    return new Resource(kind, name, Map.of());
  }

  @Override
  public String toString() {
    return kind + " " + name;
  }
}
