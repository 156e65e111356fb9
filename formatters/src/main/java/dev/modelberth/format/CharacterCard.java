package dev.modelberth.format;

import static java.util.stream.Collectors.joining;

import com.fasterxml.jackson.databind.JsonNode;
import dev.modelberth.internal.base.PythonLiteral;
import dev.modelberth.internal.base.TextFiles;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import java.util.stream.StreamSupport;

/**
 * A character card of version 1, 2 or 3, as JSON or inside a PNG. Immutable.
 *
 * <pre>{@code
 * Conversation chat = CharacterCard.read(Path.of("mira.png")).toConversation("Sam");
 * }</pre>
 */
public final class CharacterCard {
  private static final int MAX_BYTES = 64 << 20;
  private static final Pattern EXAMPLE_START = Pattern.compile("(?i)<START>");

  /** Fields that are meant for a prompt, and have no place in a {@link Conversation}. */
  private static final List<String> UNUSED =
      List.of(
          "post_history_instructions",
          "alternate_greetings",
          "group_only_greetings",
          "assets",
          "extensions");

  private final String name;
  private final String memory;
  private final String examples;
  private final String greeting;
  private final List<String> unused = new ArrayList<>();

  private CharacterCard(String json, String source) {
    TextFiles.requireSize(source, json.length(), MAX_BYTES);
    JsonFields top = JsonFields.parse(json, source, Integer.MAX_VALUE);
    String spec = top.text("spec", "chara_card_v2");
    if (!spec.matches("(?i)chara_card_v[123]")) {
      throw top.fault(
          "its spec is "
              + PythonLiteral.quote(spec)
              + ", and only versions 1 to 3 of a character card are known");
    }
    JsonFields card = top.get("data").isObject() ? new JsonFields(top.get("data"), source) : top;
    String nickname = card.text("nickname", "").strip();
    name = nickname.isEmpty() ? card.text("name").strip() : nickname;
    if (name.isEmpty()) {
      throw card.fault("name is empty");
    }
    memory = memory(card);
    examples = paragraphs(EXAMPLE_START.splitAsStream(card.text("mes_example", "")));
    greeting = paragraphs(Stream.of(card.text("first_mes", "")));
    UNUSED.stream()
        .filter(key -> !card.get(key).isEmpty() || !card.get(key).asText("").isBlank())
        .forEach(unused::add);
    CardMacros macros = new CardMacros(name, "");
    Stream.of(memory, examples, greeting).forEach(macros::expand);
    macros
        .unknown()
        .forEach(macro -> unused.add("the macro " + macro + ", which stays as it is written"));
  }

  /**
   * Reads a file of up to 64 MiB.
   *
   * @throws IllegalArgumentException if it holds no card, with the cause
   */
  public static CharacterCard read(Path file) {
    byte[] bytes = TextFiles.readBytes(file, MAX_BYTES);
    return new CharacterCard(
        TextFiles.decode(CardImage.jsonIn(bytes, file.toString()), file.toString()),
        file.toString());
  }

  /** Reads a card's JSON. */
  public static CharacterCard parse(String json) {
    return new CharacterCard(json, "The card");
  }

  /**
   * A new chat with this character. The memory is the card's system prompt, description,
   * personality, scenario and constant lore; the prompt is its examples; and the bot has said its
   * greeting. Macros are filled in, the same way at every call.
   */
  public Conversation toConversation(String userName) {
    CardMacros macros = new CardMacros(name, userName);
    Conversation.Builder chat =
        Conversation.builder()
            .botName(name)
            .userName(userName)
            .memory(macros.expand(memory).strip())
            .prompt(macros.expand(examples).strip());
    String said = macros.expand(greeting).strip();
    return (said.isEmpty() ? chat : chat.bot(said)).build();
  }

  /**
   * What this card has for a prompt that {@link #toConversation} leaves out, each in a few words.
   */
  public List<String> unused() {
    return List.copyOf(unused);
  }

  private String memory(JsonFields card) {
    List<JsonNode> entries =
        StreamSupport.stream(card.get("character_book").path("entries").spliterator(), false)
            .filter(entry -> entry.path("enabled").asBoolean(true))
            .sorted(Comparator.comparingDouble(entry -> entry.path("insertion_order").asDouble()))
            .toList();
    long keyed = entries.stream().filter(entry -> !isConstant(entry)).count();
    if (keyed > 0) {
      unused.add(
          "character_book: " + keyed + " of its entries, which keys or decorators would bring in");
    }
    List<String> parts = new ArrayList<>(List.of(card.text("system_prompt", "")));
    parts.addAll(lore(entries, true));
    parts.add(card.text("description", ""));
    parts.add(labelled("{{char}}'s personality: ", card.text("personality", "")));
    parts.add(labelled("Scenario: ", card.text("scenario", "")));
    parts.addAll(lore(entries, false));
    return paragraphs(parts.stream());
  }

  private static boolean isConstant(JsonNode entry) {
    return entry.path("constant").asBoolean() && !entry.path("content").asText().startsWith("@@");
  }

  private static List<String> lore(List<JsonNode> entries, boolean before) {
    return entries.stream()
        .filter(
            entry ->
                isConstant(entry)
                    && entry.path("position").asText().equals("before_char") == before)
        .map(entry -> entry.path("content").asText(""))
        .toList();
  }

  private static String labelled(String label, String text) {
    return text.isBlank() ? "" : label + text.strip();
  }

  private static String paragraphs(Stream<String> texts) {
    return texts
        .map(text -> text.replace("\r\n", "\n").strip())
        .filter(text -> !text.isEmpty())
        .collect(joining("\n\n"));
  }

  @Override
  public String toString() {
    return "CharacterCard[" + name + "]";
  }
}
