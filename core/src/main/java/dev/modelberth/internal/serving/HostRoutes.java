package dev.modelberth.internal.serving;

import static java.util.Objects.requireNonNull;

import dev.modelberth.chat.Chat;
import dev.modelberth.chat.ChatException;
import dev.modelberth.chat.ChatRequest;
import dev.modelberth.chat.ModelChat;
import dev.modelberth.format.Conversation;
import dev.modelberth.internal.stages.StageKeys;
import dev.modelberth.pipeline.Lifetime;
import dev.modelberth.pipeline.Resource;
import dev.modelberth.pipeline.StageContext;
import dev.modelberth.registry.internal.RouteAuthor;
import dev.modelberth.registry.internal.RouteStore;
import dev.modelberth.registry.internal.StoredRoute;
import dev.modelberth.route.Comparison;
import dev.modelberth.route.Feedback;
import dev.modelberth.route.Route;
import dev.modelberth.route.RouteChange;
import dev.modelberth.route.RouteConflictException;
import dev.modelberth.route.Routes;
import dev.modelberth.route.UnknownRouteException;
import dev.modelberth.route.internal.Moves;
import dev.modelberth.route.internal.RouteNames;
import dev.modelberth.route.internal.Ticket;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CancellationException;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;

/**
 * The routes as a host or one of its runs changes them.
 *
 * @param run present for a stage's view, whose changes last only if its run succeeds
 */
public record HostRoutes(
    RouteStore store, Chats chats, Presence presence, String actor, Optional<StageContext> run)
    implements Routes {
  /** The kind of resource that stands for a run's hold on a route. */
  public static final String HOLD = "modelberth.route";

  private static final String RUN_ID = "run";
  private static final int PROBE_TRIES = 3;
  private static final ChatRequest PROBE =
      ChatRequest.builder(Conversation.builder().user("Hello").build())
          .generation(g -> g.maxOutputTokens(1).bestOf(1))
          .build();

  @Override
  public Routes as(String actor) {
    return new HostRoutes(store, chats, presence, requireNonNull(actor), run);
  }

  Routes of(StageContext context) {
    return new HostRoutes(store, chats, presence, "pipeline", Optional.of(context));
  }

  /**
   * Ends a run's hold. Resources go newest first, so this drains before that run's server is
   * removed.
   */
  public void reclaim(Resource hold) throws InterruptedException {
    store.endPromotion(hold.name(), requireNonNull(hold.data().get(RUN_ID)));
    presence.awaitAllHosts();
  }

  @Override
  public Optional<Route> find(String name) {
    return store.find(name).map(StoredRoute::route);
  }

  @Override
  public List<Route> list() {
    return store.all().stream().map(StoredRoute::route).toList();
  }

  @Override
  public List<RouteChange> history(String name) {
    return store.history(name);
  }

  @Override
  public Comparison compare(String name) {
    presence.hurry();
    return store.compare(store.find(name).orElseThrow(() -> new UnknownRouteException(name)));
  }

  @Override
  public Route point(String name, String id, String reason) {
    return change(
            RouteNames.require(name),
            reason,
            before -> {
              Route route = before.orElseGet(() -> Moves.create(name, id));
              boolean approves = route.candidate().orElse(route.stable()).equals(id);
              return Optional.of(held(Moves.point(mayMove(route, approves), id)));
            })
        .orElseThrow();
  }

  @Override
  public Route split(String name, String id, double share, String reason) {
    return changeExisting(
        name, reason, route -> held(Moves.split(mayMove(route, false), id, share)));
  }

  @Override
  public Route rollback(String name, String reason) {
    return changeExisting(name, reason, Moves::rollback);
  }

  @Override
  public Route dropPrevious(String name, String reason) {
    return changeExisting(name, reason, route -> Moves.keeping(route, Optional.empty()));
  }

  @Override
  public void remove(String name, String reason) {
    get(name);
    change(name, reason, before -> Optional.empty());
  }

  @Override
  public void feedback(String replyId, Feedback feedback) {
    Ticket ticket = Ticket.parse(replyId);
    if (ticket.trial() != 0) {
      presence.join();
      presence.observations().feedback(ticket, feedback);
    }
  }

  private Optional<String> runId() {
    return run.map(StageContext::runId);
  }

  private Route mayMove(Route route, boolean approves) {
    if (route.promotion().isPresent() && !route.promotion().equals(runId()) && !approves) {
      throw new RouteConflictException(
          "Run %s is promoting a release of %s. Wait for it, or roll the route back."
              .formatted(route.promotion().get(), route.name()));
    }
    return route;
  }

  private Route held(Route route) {
    return Moves.heldBy(route, route.promotion().or(this::runId));
  }

  private Route changeExisting(String name, String reason, UnaryOperator<Route> move) {
    return change(
            name,
            reason,
            before ->
                Optional.of(move.apply(before.orElseThrow(() -> new UnknownRouteException(name)))))
        .orElseThrow();
  }

  private Optional<Route> change(String name, String reason, UnaryOperator<Optional<Route>> move) {
    RouteAuthor author = new RouteAuthor(runId(), actor, reason);
    // A rehearsal, since no request is sent from inside a transaction.
    Optional<Route> before = find(name);
    move.apply(before).stream()
        .flatMap(after -> gaining(before, after))
        .forEach(id -> probe(id, author));
    // The journal refuses this if the run has been taken from this host.
    run.ifPresent(
        context ->
            context.own(new Resource(HOLD, name, Map.of(RUN_ID, context.runId())), Lifetime.RUN));
    Optional<Route> after = store.change(name, author, move);
    try {
      presence.awaitAllHosts();
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new CancellationException(
          name + " is changed, but the wait for other hosts was interrupted.");
    }
    return after;
  }

  /**
   * The releases that come onto the route or become its stable one. Taking a candidate off gains
   * none.
   */
  private static Stream<String> gaining(Optional<Route> before, Route after) {
    return Stream.concat(
        Stream.of(after.stable())
            .filter(id -> before.filter(was -> was.stable().equals(id)).isEmpty()),
        after.candidate().stream()
            .filter(id -> !before.flatMap(Route::candidate).equals(Optional.of(id))));
  }

  private void probe(String id, RouteAuthor author) {
    if (run.isPresent() && author.isRunOf(id)) {
      try (ModelChat own =
          run.get().get(StageKeys.SERVING).openChat(run.get().get(StageKeys.ENDPOINT))) {
        probe(own);
      }
    } else {
      probe(chats.of(id));
    }
  }

  private static void probe(Chat release) {
    for (int tries = 1; ; tries++) {
      try {
        release.answer(PROBE);
        return;
      } catch (ChatException e) {
        if (tries == PROBE_TRIES || e.reason() != ChatException.Reason.SERVER) {
          throw e;
        }
      }
    }
  }
}
