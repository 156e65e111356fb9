package dev.modelberth.internal.sharing;

import dev.modelberth.registry.internal.SharedServerStore;
import dev.modelberth.registry.internal.SharedServerStore.Attachment;
import dev.modelberth.registry.internal.SharedServerStore.Server;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Stream;

/**
 * Places one adapter: on the oldest server with room or, where a server can't load one while it
 * serves, on that server's successor.
 *
 * @param fresh the server to start if none has room, with only the base among its artifacts
 * @param loadable whether a neighbour's artifact is whole. One that is not stays behind.
 */
record ServerChoice(
    String adapter,
    Server fresh,
    int capacity,
    boolean loadsWhileServing,
    Predicate<String> loadable)
    implements SharedServerStore.Placement {

  @Override
  public Server choose(List<Server> oldestFirst, List<Attachment> attachments) {
    for (Server server : oldestFirst) {
      Set<String> adapters = new LinkedHashSet<>();
      attachments.stream()
          .filter(attached -> attached.server().lineage().equals(server.lineage()))
          .forEach(attached -> adapters.add(attached.adapter()));
      adapters.add(adapter);
      if (adapters.size() <= capacity) {
        return loadsWhileServing ? server : startedWith(server.lineage(), adapters);
      }
    }
    return loadsWhileServing ? fresh : startedWith(fresh.lineage(), Set.of(adapter));
  }

  private Server startedWith(String lineage, Set<String> adapters) {
    List<String> artifacts =
        Stream.concat(fresh.artifacts().stream(), adapters.stream().filter(loadable)).toList();
    return new Server(
        fresh.name(), fresh.ref(), fresh.base(), lineage, artifacts, "", fresh.grace());
  }
}
