package dev.modelberth.examples.cli;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.modelberth.route.Comparison;
import dev.modelberth.route.Route;
import dev.modelberth.route.RouteChange;
import dev.modelberth.route.Routes;
import java.math.BigDecimal;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "route",
    description = {
      "Point a route at a deployed model or blend, or roll it back.",
      "With a name alone, show the route and its history."
    },
    sortOptions = false)
final class RouteCommand extends Subcommand {
  @Parameters(index = "0", paramLabel = "NAME", description = "The route. It is made if need be.")
  private String name = "";

  @Parameters(
      index = "1",
      arity = "0..1",
      paramLabel = "ID",
      description = "The submission that becomes the stable release.")
  private @Nullable String id;

  @Option(
      names = "--share",
      paramLabel = "PERCENT",
      description = "Make ID the candidate instead, with this much of the traffic.")
  private @Nullable String share;

  @Option(
      names = "--rollback",
      description = "Take the candidate off, or else go back to the previous release.")
  private boolean rollback;

  @Option(
      names = "--drop-previous",
      description = "Stop keeping the previous release, so that it can be torn down.")
  private boolean dropPrevious;

  @Option(names = "--remove", description = "Remove the route. Its releases stay deployed.")
  private boolean remove;

  @Option(names = "--reason", paramLabel = "TEXT", description = "For the route's history.")
  private String reason = "on request";

  @Override
  public Integer call() {
    long actions =
        Stream.of(id != null, rollback, dropPrevious, remove).filter(given -> given).count();
    if (actions > 1) {
      throw new IllegalArgumentException(
          "Give only one of ID, --rollback, --drop-previous and --remove.");
    } else if (share != null && id == null) {
      throw new IllegalArgumentException("--share needs the ID of the candidate.");
    }
    try (Home home = Home.open(this, ChatCommand.withDeadline(ChatCommand.PATIENT))) {
      Routes routes = home.routes();
      if (remove) {
        routes.remove(name, reason);
        out()
            .println(
                json()
                    ? object().put("name", name).put("removed", true).toPrettyString()
                    : name + " is removed");
      } else if (actions == 0) {
        show(routes);
      } else if (json()) {
        print(RoutesCommand.summary(move(routes)));
      } else {
        out().println(move(routes));
      }
      return Exit.OK;
    }
  }

  private Route move(Routes routes) {
    if (id == null) {
      return rollback ? routes.rollback(name, reason) : routes.dropPrevious(name, reason);
    }
    return share == null
        ? routes.point(name, id, reason)
        : routes.split(name, id, percent(share), reason);
  }

  private static double percent(String text) {
    try {
      return new BigDecimal(text.replaceFirst("%$", "")).doubleValue();
    } catch (NumberFormatException e) {
      throw new IllegalArgumentException(
          "--share takes a percentage such as 10, not " + text + ".", e);
    }
  }

  private void show(Routes routes) {
    Route route = routes.get(name);
    List<RouteChange> history = routes.history(name);
    if (json()) {
      ObjectNode shown = RoutesCommand.summary(route);
      shown.putArray("history").addAll(history.stream().map(RouteCommand::summary).toList());
      print(shown);
      return;
    }
    out().println(route);
    route.previous().ifPresent(previous -> out().println("kept for a rollback: " + previous));
    if (route.candidate().isPresent()) {
      Comparison seen = routes.compare(name);
      out().printf("%n%-20s %10s %10s %14s%n", "", "CANDIDATE", "STABLE", "ODDS OF WORSE");
      out().printf("%-20s %,10d %,10d%n", "replies", seen.candidateReplies(), seen.stableReplies());
      seen.figures()
          .forEach(
              figure ->
                  out()
                      .printf(
                          "%-20s %,10d %,10d %,14.1f%n",
                          figure.signal(), figure.candidate(), figure.stable(), figure.odds()));
    }
    out().println();
    for (RouteChange change : history) {
      out()
          .println(
              ReplyView.printable(
                  "%s  %s (%s: %s)"
                      .formatted(
                          change.time().truncatedTo(ChronoUnit.SECONDS),
                          change.route().map(Route::toString).orElse("removed"),
                          change.actor(),
                          change.reason())));
    }
  }

  private static ObjectNode summary(RouteChange change) {
    return change
        .route()
        .map(RoutesCommand::summary)
        .orElseGet(() -> object().put("removed", true))
        .put("timestamp", change.time().toString())
        .put("actor", change.actor())
        .put("reason", change.reason());
  }
}
