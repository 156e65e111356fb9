package dev.modelberth.format;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.modelberth.internal.base.PythonLiteral;
import dev.modelberth.internal.base.TextFiles;
import java.util.List;
import java.util.Locale;

/** The file format of a conversation. Other keys are ignored, since exports carry many. */
final class ConversationJson {
  static final int MAX_BYTES = 16 << 20;

  private ConversationJson() {}

  static Conversation parse(String text, String source) {
    TextFiles.requireSize(source, text.length(), MAX_BYTES);
    JsonFields fields = JsonFields.parse(text, source, 1);
    List<JsonNode> history = fields.list("chat_history");
    String botName = fields.text("bot_name");
    String userName = fields.text("user_name", Conversation.DEFAULT_USER_NAME);
    Conversation.Builder conversation =
        Conversation.builder()
            .memory(fields.text("memory", ""))
            .prompt(fields.text("prompt", ""))
            .botName(botName)
            .userName(userName);
    for (int i = 0; i < history.size(); i++) {
      JsonFields turn =
          new JsonFields(history.get(i), source + ", turn " + (i + 1) + " of chat_history");
      conversation.turn(new Turn(role(turn, botName, userName), turn.text("message")));
    }
    return conversation.build();
  }

  private static Role role(JsonFields turn, String botName, String userName) {
    if (!turn.has("role")) {
      String sender = turn.text("sender");
      boolean retyped =
          sender.strip().equalsIgnoreCase(botName.strip()) && !sender.equals(userName);
      return sender.equals(botName) || retyped ? Role.BOT : Role.USER;
    }
    String role = turn.text("role");
    return switch (role.toLowerCase(Locale.ROOT)) {
      case "bot", "assistant" -> Role.BOT;
      case "user" -> Role.USER;
      default -> throw turn.fault("role must be bot or user, not " + PythonLiteral.quote(role));
    };
  }

  static String write(Conversation conversation) {
    ObjectNode json =
        JsonFields.newDocument(1)
            .put("memory", conversation.memory())
            .put("prompt", conversation.prompt())
            .put("bot_name", conversation.botName())
            .put("user_name", conversation.userName());
    ArrayNode history = json.putArray("chat_history");
    for (Turn turn : conversation.turns()) {
      boolean bot = turn.role() == Role.BOT;
      history
          .addObject()
          .put("sender", bot ? conversation.botName() : conversation.userName())
          .put("role", bot ? "bot" : "user")
          .put("message", turn.message());
    }
    return json.toString();
  }
}
