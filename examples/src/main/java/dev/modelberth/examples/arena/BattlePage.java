package dev.modelberth.examples.arena;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.modelberth.Arena;
import dev.modelberth.Battle;
import dev.modelberth.Standing;
import dev.modelberth.Submissions;
import dev.modelberth.arena.Vote;
import dev.modelberth.arena.Winner;
import dev.modelberth.format.Conversation;
import dev.modelberth.submission.StatusChange;
import dev.modelberth.submission.StoredSubmission;
import dev.modelberth.submission.SubmissionQuery;
import java.util.List;
import java.util.Locale;

/** The blind chat: its page, and the two calls that battle.js makes. */
final class BattlePage {
  private static final String BOT = "Ada";
  private static final String PERSONA = "Ada is a friendly guide who answers in a sentence or two.";

  /** In characters. About as much English as fits the contestants' budget beside the persona. */
  private static final int MAX_MESSAGE = 300;

  private BattlePage() {}

  static Html render() {
    return Layout.page(
        "Battle",
        "/battle",
        false,
        Html.of(
            """
            <header><div><h1>Battle</h1>
            <p>Two models answer as {}. Vote to see which was which; the chat goes on from the
            reply that you chose. They remember only its last few lines.</p></div>
            <button id="again">New chat</button></header>
            <div id="chat" aria-live="polite"></div>
            <p id="notice" role="alert"></p>
            <form id="ask"><input id="message" aria-label="Message" autocomplete="off" autofocus
            data-limit="{}" placeholder="Ask {} something">
            <button class="primary">Send</button></form>
            <template id="round"><div class="round"><p class="said"></p>
            <div class="pair">
            <section class="left"><h2>Model A</h2><p class="reply"></p></section>
            <section class="right"><h2>Model B</h2><p class="reply"></p></section>
            </div>
            <div class="votes" hidden><button value="left">A is better</button>
            <button value="tie">Tie</button><button value="right">B is better</button></div>
            <p class="tie soft">You voted for a tie. The chat goes on from the first reply.</p>
            </div></template>
            """,
            BOT,
            MAX_MESSAGE,
            BOT));
  }

  /** The answer names no model. */
  static JsonNode start(Arena arena, JsonNode request) {
    if (!request.path("turns").isArray() || request.path("turns").isEmpty()) {
      throw new IllegalArgumentException("A battle needs turns, beginning with the user's.");
    }
    Conversation.Builder conversation = Conversation.builder().botName(BOT).memory(PERSONA);
    boolean user = true;
    for (JsonNode turn : request.path("turns")) {
      if (user && (turn.asText().isBlank() || turn.asText().length() > MAX_MESSAGE)) {
        throw new IllegalArgumentException(
            "A message has 1 to " + MAX_MESSAGE + " characters, not counting spaces around it.");
      }
      conversation = user ? conversation.user(turn.asText()) : conversation.bot(turn.asText());
      user = !user;
    }
    Battle battle = arena.battle(conversation.build());
    return object()
        .put("id", battle.id())
        .put("left", battle.left().text())
        .put("right", battle.right().text());
  }

  /** Why two models can't be drawn, for each of the newest submissions that can't play. */
  static String whyNoBattle(Submissions submissions) {
    StringBuilder reasons = new StringBuilder("A battle needs two models that answer.");
    for (StoredSubmission stored : submissions.list(SubmissionQuery.all().withLimit(5))) {
      List<StatusChange> history = submissions.history(stored.id());
      String state =
          switch (stored.status()) {
            case PENDING -> "is not up yet.";
            case DEPLOYED -> "is deployed.";
            case FAILED ->
                "has failed: "
                    + history.get(history.size() - 1).reason().lines().findFirst().orElse("");
            default -> "is out of service.";
          };
      reasons.append(' ').append(Layout.name(stored)).append(' ').append(state);
    }
    return reasons.toString();
  }

  static JsonNode vote(Arena arena, JsonNode request) {
    Winner winner = Winner.valueOf(request.path("winner").asText().toUpperCase(Locale.ROOT));
    Vote vote = arena.vote(request.path("id").asText(), winner);
    // So that a voter sees the effect at once. A busy host leaves this to maintain().
    arena.refit();
    ObjectNode answer = object().put("winner", vote.winner().name().toLowerCase(Locale.ROOT));
    answer.set("left", reveal(arena.standing(vote.pairing().left())));
    answer.set("right", reveal(arena.standing(vote.pairing().right())));
    return answer;
  }

  private static ObjectNode reveal(Standing standing) {
    return object()
        .put("id", standing.submission().id())
        .put("name", Layout.name(standing.submission()));
  }

  private static ObjectNode object() {
    return JsonNodeFactory.instance.objectNode();
  }
}
