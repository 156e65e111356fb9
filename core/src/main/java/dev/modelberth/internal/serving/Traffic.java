package dev.modelberth.internal.serving;

import dev.modelberth.chat.Chat;
import dev.modelberth.chat.ChatCatalog;
import dev.modelberth.chat.ChatException;
import dev.modelberth.registry.DatabaseException;
import dev.modelberth.registry.internal.Registry;
import dev.modelberth.registry.internal.StoredRoute;
import dev.modelberth.route.RouteListener;
import dev.modelberth.route.internal.RouteNames;
import dev.modelberth.submission.StoredSubmission;
import dev.modelberth.submission.SubmissionQuery;
import dev.modelberth.submission.SubmissionStatus;
import dev.modelberth.submission.WrongStatusException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The chats that this host has handed out by name, kept up to date by its heartbeat. A name that
 * has been found once is found again with no database.
 */
public final class Traffic implements ChatCatalog {
  private static final Logger LOG = LoggerFactory.getLogger(Traffic.class);

  private final Registry registry;
  private final Chats chats;
  private final Presence presence;
  private final List<RouteListener> listeners;
  private final Map<String, RouteChat> routes = new ConcurrentHashMap<>();
  private final Map<String, Chat> releases = new ConcurrentHashMap<>();

  /** Replies that began before their route last changed. */
  private final List<InProgress> retiring = new ArrayList<>();

  private Traffic(
      Registry registry, Chats chats, Presence presence, List<RouteListener> listeners) {
    this.registry = registry;
    this.chats = chats;
    this.presence = presence;
    this.listeners = List.copyOf(listeners);
  }

  public static Traffic start(
      Registry registry, Chats chats, Presence presence, List<RouteListener> listeners) {
    Traffic traffic = new Traffic(registry, chats, presence, listeners);
    presence.setFollower(traffic::follow);
    return traffic;
  }

  /** The chat of the route that has this name, if one has. */
  public Optional<Chat> route(String name) {
    RouteChat known = routes.get(name);
    if (known != null && known.exists()) {
      return Optional.of(known);
    }
    return RouteNames.isValid(name) && registry.routes().find(name).isPresent()
        ? open(name)
        : Optional.empty();
  }

  @Override
  public Optional<Chat> find(String name) {
    return release(name)
        .or(() -> route(name))
        .or(() -> registry.lifecycle().isInService(name) ? keep(name) : Optional.empty());
  }

  @Override
  public List<String> names() {
    SubmissionQuery open =
        SubmissionQuery.all()
            .withStatus(SubmissionStatus.DEPLOYED, SubmissionStatus.PENDING)
            .withLimit(Integer.MAX_VALUE);
    return Stream.concat(
            registry.routes().all().stream().map(stored -> stored.route().name()),
            registry.submissions().list(open).stream()
                .map(StoredSubmission::id)
                .filter(id -> registry.lifecycle().isInService(id) && !chats.isClassifier(id)))
        .toList();
  }

  /** Returns when no living host has a reply in progress where a submission no longer serves. */
  public void drain(String id) {
    drainAll(List.of(id));
  }

  public void drainAll(List<String> ids) {
    ids.forEach(chats::drain);
    try {
      presence.awaitAllHosts();
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  Optional<Chat> release(String id) {
    return Optional.ofNullable(releases.get(id));
  }

  private synchronized Optional<Chat> open(String name) {
    presence.join();
    Optional<StoredRoute> stored = registry.routes().find(name);
    RouteChat chat =
        routes.computeIfAbsent(
            name, unused -> new RouteChat(name, this::release, presence.observations(), listeners));
    move(chat, stored);
    return stored.map(unused -> chat);
  }

  private synchronized Optional<Chat> keep(String id) {
    try {
      releases.put(id, chats.of(id));
    } catch (WrongStatusException | ChatException outOfService) {
      releases.remove(id);
    }
    return release(id);
  }

  private synchronized List<InProgress> follow(boolean changed) {
    if (changed && !routes.isEmpty()) {
      Map<String, StoredRoute> stored =
          registry.routes().all().stream()
              .collect(Collectors.toMap(each -> each.route().name(), each -> each));
      routes.forEach((name, chat) -> move(chat, Optional.ofNullable(stored.get(name))));
    }
    // A restart moves a server with no change of status, and a route does not call a release that
    // is down.
    Set<String> wanted = new HashSet<>(releases.keySet());
    routes.values().forEach(route -> wanted.addAll(route.releases()));
    wanted.stream()
        .filter(id -> changed || release(id).filter(Chat::isAvailable).isEmpty())
        .forEach(this::tryToKeep);
    if (changed) {
      chats.followAll();
    }
    retiring.removeIf(InProgress::isDrained);
    return Stream.concat(retiring.stream(), chats.retiring().stream()).toList();
  }

  /**
   * A release's client is made before it is given traffic, so that no reply waits for a tokenizer.
   */
  private void move(RouteChat chat, Optional<StoredRoute> to) {
    to.ifPresent(stored -> stored.route().releases().forEach(this::tryToKeep));
    chat.moveTo(to).ifPresent(retiring::add);
  }

  /** One release that can't be opened holds up no other. */
  private void tryToKeep(String id) {
    try {
      keep(id);
    } catch (DatabaseException e) {
      throw e;
    } catch (RuntimeException e) {
      LOG.warn("Could not open a chat with {}", id, e);
    }
  }
}
