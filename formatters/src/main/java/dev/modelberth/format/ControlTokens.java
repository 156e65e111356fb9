package dev.modelberth.format;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** A model's control tokens, and a trie that finds them in trusted text. */
final class ControlTokens {
  /** Many fine-tunes add their turn markers without calling them special. */
  private static final Pattern MARKER =
      Pattern.compile(
          "<[|｜].+[|｜]>|</?(think|tool_call|tool_response)>|<(start|end)_of_turn>"
              + "|\\[/?(INST|SYSTEM_PROMPT|THINK)]");

  private static final Pattern BRACKETED = Pattern.compile("<.+>|\\[.+]");

  /** A token that strips swallows the white space on that side. */
  record Token(String text, int id, boolean stripsLeft, boolean stripsRight) {}

  private final Map<String, Token> byText = new LinkedHashMap<>();
  private final Node root = new Node();
  private final boolean[] starts = new boolean[256];

  ControlTokens(TokenizerFiles files, ChatSettings chat) {
    List<String> ends = chat.declaredEnds();
    for (JsonNode added : files.definition().path("added_tokens")) {
      String text = TokenizerFiles.content(added);
      boolean control =
          added.path("special").asBoolean()
              || MARKER.matcher(text).matches()
              || (BRACKETED.matcher(text).matches() && chat.mentions(text))
              || ends.contains(text);
      // One character has no other spelling, so it can't be kept from users.
      if (control && text.codePointCount(0, text.length()) > 1) {
        add(
            new Token(
                text,
                added.path("id").intValue(),
                added.path("lstrip").asBoolean(),
                added.path("rstrip").asBoolean()));
      }
    }
  }

  private void add(Token token) {
    byText.put(token.text(), token);
    starts[token.text().charAt(0) & 0xFF] = true;
    Node node = root;
    for (int i = 0; i < token.text().length(); i++) {
      node = node.next.computeIfAbsent(token.text().charAt(i), unused -> new Node());
    }
    node.token = token;
  }

  Collection<Token> all() {
    return byText.values();
  }

  @Nullable Token named(String text) {
    return byText.get(text);
  }

  /** The longest token that starts at {@code start} and ends by {@code end}. */
  @Nullable Token at(char[] text, int start, int end) {
    if (!starts[text[start] & 0xFF]) {
      return null;
    }
    Token longest = null;
    Node node = root;
    for (int i = start; i < end; i++) {
      node = node.next.get(text[i]);
      if (node == null) {
        break;
      }
      if (node.token != null) {
        longest = node.token;
      }
    }
    return longest;
  }

  private static final class Node {
    final Map<Character, Node> next = new HashMap<>(2);
    @Nullable Token token;
  }
}
