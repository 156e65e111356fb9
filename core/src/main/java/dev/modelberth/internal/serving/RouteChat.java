package dev.modelberth.internal.serving;

import dev.modelberth.chat.Answer;
import dev.modelberth.chat.Chat;
import dev.modelberth.chat.ChatException;
import dev.modelberth.chat.ChatException.Reason;
import dev.modelberth.chat.ChatRequest;
import dev.modelberth.chat.Reply;
import dev.modelberth.chat.Routing;
import dev.modelberth.registry.internal.StoredRoute;
import dev.modelberth.route.Route;
import dev.modelberth.route.RouteListener;
import dev.modelberth.route.internal.LatencyBar;
import dev.modelberth.route.internal.Observations;
import dev.modelberth.route.internal.Ticket;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A route's chat. It draws a side for each reply, and has the stable release answer what the
 * candidate fails. So that there is time for that, the candidate must begin within half the
 * deadline.
 */
final class RouteChat implements AnsweringChat {
  private static final Logger LOG = LoggerFactory.getLogger(RouteChat.class);

  private final String name;
  private final Function<String, Optional<Chat>> releases;
  private final Observations observations;
  private final List<RouteListener> listeners;
  private volatile @Nullable State state;

  /** The route as this host has it, and the replies that began by that. */
  private record State(Route route, long trial, LatencyBar bar, InProgress replies) {}

  RouteChat(
      String name,
      Function<String, Optional<Chat>> releases,
      Observations observations,
      List<RouteListener> listeners) {
    this.name = name;
    this.releases = releases;
    this.observations = observations;
    this.listeners = listeners;
  }

  boolean exists() {
    return state != null;
  }

  List<String> releases() {
    State now = state;
    return now == null ? List.of() : now.route().releases();
  }

  /** Takes up a change, and returns the replies that began before it. For one thread at a time. */
  Optional<InProgress> moveTo(Optional<StoredRoute> next) {
    Optional<State> old = Optional.ofNullable(state);
    if (next.equals(old.map(was -> new StoredRoute(was.route(), was.trial())))) {
      return Optional.empty();
    }
    Duration grace = deadline();
    state =
        next.map(
                stored ->
                    new State(
                        stored.route(),
                        stored.trial(),
                        old.filter(was -> was.trial() == stored.trial())
                            .map(State::bar)
                            .orElseGet(LatencyBar::new),
                        new InProgress()))
            .orElse(null);
    old.ifPresent(was -> was.replies().retire(grace));
    return old.map(State::replies);
  }

  @Override
  public String name() {
    return name;
  }

  @Override
  public Duration deadline() {
    return stable().map(Chat::deadline).orElse(DEFAULT_DEADLINE);
  }

  @Override
  public boolean isAvailable() {
    return stable().filter(Chat::isAvailable).isPresent();
  }

  private Optional<Chat> stable() {
    return Optional.ofNullable(state).flatMap(now -> releases.apply(now.route().stable()));
  }

  @Override
  public Answer answer(ChatRequest request) {
    Duration most = deadline();
    WatchedRequest asked =
        new WatchedRequest(
            request, request.deadline().filter(own -> own.compareTo(most) < 0).orElse(most));
    while (true) {
      State now = state;
      if (now == null) {
        throw new ChatException(Reason.CLOSED, "The route " + name + " has been removed.", null);
      } else if (now.replies().enter()) {
        try {
          return answer(now, asked);
        } catch (ChatException e) {
          if (!asked.canBeAskedAgain() || releases().indexOf(now.route().stable()) == 0) {
            throw e;
          }
          // The route has moved on from the release that failed.
        } finally {
          now.replies().exit();
        }
      }
    }
  }

  private Answer answer(State now, WatchedRequest asked) {
    Route route = now.route();
    if (route.candidate().isEmpty()) {
      return ask(route.stable(), Ticket.unkeyed(0, 0), asked.rest());
    }
    Ticket ticket =
        asked
            .request()
            .key()
            .map(key -> Ticket.keyed(now.trial(), route.share(), key))
            .orElseGet(() -> Ticket.unkeyed(now.trial(), route.share()));
    TrialReply trial = new TrialReply(ticket, asked, now.bar(), observations);
    if (!ticket.forCandidate()) {
      return trial.observe(() -> ask(route.stable(), ticket, asked.rest()));
    }
    String candidate = route.candidate().get();
    try {
      return trial.observe(
          () -> askCandidate(candidate, ticket, asked.rest().beginWithin(trial.toBegin())));
    } catch (ChatException | IllegalArgumentException e) {
      if (!asked.canBeAskedAgain()) {
        throw e;
      }
      Answer answer = ask(route.stable(), ticket.voided(), asked.rest());
      if (e instanceof IllegalArgumentException) {
        trial.failed(); // The request was sound after all.
      }
      return inPlaceOf(candidate, answer, asked.elapsed());
    }
  }

  /**
   * A call to a candidate that is known to be down would only wait to ask the database where it is.
   */
  private Answer askCandidate(String id, Ticket ticket, ChatRequest.Builder request) {
    return ask(id, releases.apply(id).filter(Chat::isAvailable), ticket, request.build());
  }

  private Answer ask(String id, Ticket ticket, ChatRequest.Builder request) {
    return ask(id, releases.apply(id), ticket, request.build());
  }

  private Answer ask(String id, Optional<Chat> release, Ticket ticket, ChatRequest request) {
    Routing routing = new Routing(name, id, ticket.newReplyId());
    request.onRouted().ifPresent(consumer -> consumer.accept(routing));
    try {
      Chat chat =
          release.orElseThrow(
              () ->
                  new ChatException(
                      Reason.CLOSED, id + ", a release of " + name + ", is not serving.", null));
      Answer answer = chat.answer(request).toBuilder().routing(routing).build();
      tell(listener -> listener.onReply(routing, answer));
      return answer;
    } catch (ChatException e) {
      if (e.reason() != Reason.INTERRUPTED) {
        tell(listener -> listener.onFailure(routing, e));
      }
      throw e;
    }
  }

  private static Answer inPlaceOf(String candidate, Answer answer, Duration latency) {
    Reply reply = answer.reply();
    List<String> failed =
        Stream.concat(Stream.of(candidate), reply.failedMembers().stream()).toList();
    return answer.toBuilder()
        .reply(
            new Reply(
                reply.model(),
                reply.candidates(),
                reply.scores(),
                reply.chosen(),
                reply.rewardFailure(),
                failed,
                latency))
        .build();
  }

  private void tell(Consumer<RouteListener> event) {
    for (RouteListener listener : listeners) {
      try {
        event.accept(listener);
      } catch (RuntimeException | AssertionError | LinkageError e) {
        LOG.warn("A listener threw on a reply of route {}", name, e);
      }
    }
  }

  @Override
  public String toString() {
    return name;
  }
}
