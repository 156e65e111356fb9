package dev.modelberth.examples.arena;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import dev.modelberth.Modelberth;
import dev.modelberth.chat.Answer;
import dev.modelberth.chat.ChatRequest;
import dev.modelberth.format.Conversation;
import dev.modelberth.pipeline.Run;
import dev.modelberth.route.Comparison;
import dev.modelberth.route.Route;
import dev.modelberth.route.RouteChange;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.stream.IntStream;

/** Each route with its split, the figures of its candidate, and its latest changes. */
final class RoutesPage {
  private static final int CHANGES_SHOWN = 8;

  private RoutesPage() {}

  static Html render(Modelberth berth) {
    List<Route> routes = berth.routes().list();
    return Layout.page(
        "Routes",
        "/routes",
        true,
        Html.of(
            """
        <header><div><h1>Routes</h1><p>{}</p></div></header>{}
        """,
            routes.isEmpty()
                ? "No routes yet. A release makes one when its pipeline ends in a promotion."
                : "A route is the name that an application chats with, whichever release is behind it.",
            routes.stream().map(route -> section(berth, route)).collect(Html.joining())));
  }

  /** Sends one message through a route. */
  static JsonNode reply(Modelberth berth, JsonNode request) {
    Conversation conversation =
        Conversation.builder().user(request.path("message").asText()).build();
    Answer answer = berth.chat(routeOf(berth, request).name()).answer(ChatRequest.of(conversation));
    return said(answer.routing().orElseThrow().release() + ": " + answer.text());
  }

  /** Submits the stable release again, so that its pipeline promotes the new version. */
  static JsonNode release(Modelberth berth, JsonNode request) {
    Run run = berth.submissions().as("a visitor").resubmit(routeOf(berth, request).stable());
    return said(
        run.submissionId()
            + " is submitted. Once it is the candidate, send messages to move it along.");
  }

  private static Route routeOf(Modelberth berth, JsonNode request) {
    return berth.routes().get(request.path("route").asText());
  }

  private static JsonNode said(String text) {
    return JsonNodeFactory.instance.objectNode().put("text", text);
  }

  private static Html section(Modelberth berth, Route route) {
    List<RouteChange> history = berth.routes().history(route.name());
    RouteChange last = history.get(history.size() - 1);
    return Html.of(
        """
        <section class="route"><h2>{} {}</h2>
        <svg class="split" role="img" aria-label="{}"><rect width="100%" height="100%"/><rect class="candidate" x="{}%" width="{}%" height="100%"/></svg>
        <div class="sides">{}{}</div>
        <form><input type="hidden" name="route" value="{}">
        <input name="message" value="Hello!" aria-label="A message" required maxlength="500">
        <button class="primary" value="replies">Send</button><button value="releases">Release again</button>
        <output></output></form>
        <div>{}</div><h3>History</h3><ol>{}</ol></section>
        """,
        route.name(),
        route
            .promotion()
            .map(
                run -> Html.of("<span class=\"badge pending\">promoting: {}</span>", last.reason()))
            .orElse(Html.NONE),
        route,
        100 - route.share(),
        route.share(),
        side("stable", route.stable(), 100 - route.share()),
        route.candidate().map(id -> side("candidate", id, route.share())).orElse(Html.NONE),
        route.name(),
        route.candidate().isPresent() ? figures(berth.routes().compare(route.name())) : Html.NONE,
        IntStream.rangeClosed(1, Math.min(history.size(), CHANGES_SHOWN))
            .mapToObj(back -> change(history.get(history.size() - back)))
            .collect(Html.joining()));
  }

  private static Html side(String side, String id, double share) {
    return Html.of(
        "<p class=\"{}\"><b>{}%</b> {}<small><a href=\"/submissions/{}\">{}</a></small></p>",
        side, Html.number(share, share == Math.rint(share) ? 0 : 2), side, id, id);
  }

  private static Html figures(Comparison seen) {
    return Html.of(
        """
        <table><thead><tr><th>At this share<th class="number">Stable<th class="number">Candidate<th class="number">Odds of worse</thead>
        <tbody><tr class="replies"><th>replies<td class="number">{}<td class="number">{}<td>{}</tbody></table>
        """,
        Html.count(seen.stableReplies()),
        Html.count(seen.candidateReplies()),
        seen.figures().stream().map(RoutesPage::figure).collect(Html.joining()));
  }

  private static Html figure(Comparison.Figure figure) {
    return Html.of(
        "<tr><th>{}<td class=\"number\">{}<td class=\"number\">{}<td class=\"number\">{} to 1",
        figure.signal(),
        Html.count(figure.stable()),
        Html.count(figure.candidate()),
        Html.number(figure.odds(), 1));
  }

  private static Html change(RouteChange change) {
    return Html.of(
        "<li>{}<small>{} · {}: {}</small>",
        change.route().map(Route::toString).orElse("removed"),
        change.time().truncatedTo(ChronoUnit.SECONDS),
        change.actor(),
        change.reason());
  }
}
