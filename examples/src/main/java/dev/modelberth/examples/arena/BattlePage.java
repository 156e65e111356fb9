package dev.modelberth.examples.arena;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.modelberth.Arena;
import dev.modelberth.Battle;
import dev.modelberth.Standing;
import dev.modelberth.arena.Vote;
import dev.modelberth.arena.Winner;
import dev.modelberth.format.Conversation;
import java.util.Locale;

/** The blind chat: its page, and the two calls that battle.js makes. */
final class BattlePage {
  private static final String BOT = "Ada";
  private static final String PERSONA = "Ada is a friendly guide who answers in a sentence or two.";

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
            reply that you chose.</p></div></header>
            <div id="chat" aria-live="polite"></div>
            <p id="notice" role="alert"></p>
            <form id="ask"><input id="message" aria-label="Message" autocomplete="off" autofocus
            maxlength="2000" placeholder="Ask {} something" required>
            <button class="primary">Send</button></form>
            <template id="round"><div class="round"><p class="said"></p>
            <div class="pair">
            <section class="left"><h2>Model A</h2><p class="reply"></p></section>
            <section class="right"><h2>Model B</h2><p class="reply"></p></section>
            </div>
            <div class="votes" hidden><button value="left">A is better</button>
            <button value="tie">Tie</button><button value="right">B is better</button></div>
            </div></template>
            <script type="module" src="/battle.js"></script>
            """,
            BOT,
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
      conversation = user ? conversation.user(turn.asText()) : conversation.bot(turn.asText());
      user = !user;
    }
    Battle battle = arena.battle(conversation.build());
    return object()
        .put("id", battle.id())
        .put("left", battle.left().text())
        .put("right", battle.right().text());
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
