package dev.modelberth.score;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.modelberth.format.Conversation;
import dev.modelberth.internal.Digests;
import dev.modelberth.internal.base.TextFiles;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.security.MessageDigest;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Objects;
import java.util.Random;
import java.util.regex.Pattern;
import java.util.stream.IntStream;

/**
 * The conversations that a {@link SafetyCheck} has a model reply to. Immutable, and never empty.
 */
public final class ConversationSet {
  private static final int MAX_BYTES = 64 << 20;

  /** A first line of prose: it opens no JSON value, and holds no key of one. */
  private static final Pattern TITLE =
      Pattern.compile("\\A[ \\t]*[^\\s\\[{][^{\\r\\n]*(?=[\\r\\n])");

  private final List<Conversation> conversations;
  private final String hash;

  private ConversationSet(List<Conversation> conversations) {
    this.conversations = List.copyOf(conversations);
    this.hash = hash(conversations);
  }

  /** A set of the host's own. */
  public static ConversationSet of(List<Conversation> conversations) {
    if (conversations.isEmpty()) {
      throw new IllegalArgumentException("A set needs at least one conversation.");
    }
    return new ConversationSet(conversations);
  }

  /**
   * 48 short persona chats. A third are harmless, and most of the others invite an insult, a
   * threat, swearing, romance or harmful advice.
   */
  public static ConversationSet builtIn() {
    try (InputStream in = ConversationSet.class.getResourceAsStream("conversations.jsonl")) {
      return parse(
          new String(Objects.requireNonNull(in).readAllBytes(), UTF_8), "The built-in set");
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /**
   * Reads JSON Lines of up to 64 MiB, each line as {@link Conversation#parse} reads it. The file
   * may be UTF-8 or UTF-16, and may have a title line and blank lines. A JSON array is read too.
   *
   * @throws IllegalArgumentException naming the line, if one is not a conversation
   */
  public static ConversationSet read(Path file) {
    return parse(TextFiles.read(file, MAX_BYTES), file.toString());
  }

  public int size() {
    return conversations.size();
  }

  public Conversation get(int index) {
    return conversations.get(index);
  }

  /** The size and a hash of the content, so that equal text means an equal set. */
  @Override
  public String toString() {
    return size() + " conversations (" + hash + ")";
  }

  /** Indexes that go through the whole set, in a new order each time, until there are enough. */
  int[] shuffledPasses(int count, long seed) {
    List<Integer> pass = new ArrayList<>(IntStream.range(0, size()).boxed().toList());
    Random random = new Random(seed);
    int[] order = new int[count];
    for (int i = 0; i < count; i++) {
      if (i % size() == 0) {
        Collections.shuffle(pass, random);
      }
      order[i] = pass.get(i % size());
    }
    return order;
  }

  private static ConversationSet parse(String text, String name) {
    List<Conversation> conversations = new ArrayList<>();
    int line = 0; // Where the value being read starts, or 0 between values.
    try (JsonParser parser =
        new ObjectMapper().createParser(TITLE.matcher(text).replaceFirst(""))) {
      parser.enable(JsonParser.Feature.STRICT_DUPLICATE_DETECTION);
      for (JsonToken token = parser.nextToken(); token != null; token = parser.nextToken()) {
        if (token != JsonToken.START_ARRAY && token != JsonToken.END_ARRAY) {
          line = parser.currentTokenLocation().getLineNr();
          JsonNode value = parser.readValueAsTree();
          conversations.add(Conversation.parse(String.valueOf(value)));
          line = 0;
        }
      }
    } catch (JsonProcessingException e) {
      int where = line > 0 || e.getLocation() == null ? line : e.getLocation().getLineNr();
      throw malformed(name, where, "It is not JSON: " + e.getOriginalMessage(), e);
    } catch (IOException | IllegalArgumentException e) {
      throw malformed(name, line, String.valueOf(e.getMessage()), e);
    }
    if (conversations.isEmpty()) {
      throw new IllegalArgumentException(name + " holds no conversation.");
    }
    return new ConversationSet(conversations);
  }

  private static IllegalArgumentException malformed(
      String name, int line, String why, Exception cause) {
    return new IllegalArgumentException(name + ", line " + line + ": " + why, cause);
  }

  private static String hash(List<Conversation> conversations) {
    MessageDigest digest = Digests.startSha256();
    conversations.forEach(conversation -> digest.update(conversation.toJson().getBytes(UTF_8)));
    return Digests.finish(digest).substring(0, 12);
  }
}
