package dev.modelberth.source.internal.files;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonLocation;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.json.JsonReadFeature;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.json.JsonMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.modelberth.internal.base.BpeDefinition;
import dev.modelberth.internal.base.TextFiles;
import dev.modelberth.source.InvalidModelException;
import dev.modelberth.source.ModelSnapshot;
import java.io.IOException;
import java.util.Arrays;
import java.util.Optional;
import java.util.stream.Stream;

/** Reads a model's JSON files as Python wrote them (NaN, Infinity) or an editor saved them. */
public final class JsonFiles {
  private static final byte[] LFS_POINTER = "version https://git-lfs".getBytes(US_ASCII);
  private static final JsonMapper MAPPER =
      new JsonMapper(
          JsonFactory.builder()
              .enable(JsonReadFeature.ALLOW_NON_NUMERIC_NUMBERS)
              // Every token of a vocabulary is a field name, and is seen once.
              .disable(JsonFactory.Feature.CANONICALIZE_FIELD_NAMES)
              .build());

  private JsonFiles() {}

  /** A file that holds one object. */
  public static ObjectNode object(ModelSnapshot snapshot, String name) {
    byte[] bytes = read(snapshot, name);
    try {
      JsonNode root = MAPPER.reader(DeserializationFeature.FAIL_ON_TRAILING_TOKENS).readTree(bytes);
      if (root instanceof ObjectNode object) {
        return object;
      }
    } catch (IOException e) {
      throw malformed(snapshot, name, e);
    }
    throw new InvalidModelException(
        "%s in %s must hold a JSON object.".formatted(name, snapshot.repository()));
  }

  /** The same, or an empty object where the repository lacks the file. */
  public static ObjectNode objectOrEmpty(ModelSnapshot snapshot, String name) {
    return snapshot.has(name) ? object(snapshot, name) : MAPPER.createObjectNode();
  }

  /** A streaming parser, for files too large for a tree. */
  public static JsonParser parser(ModelSnapshot snapshot, String name) throws IOException {
    return MAPPER.createParser(read(snapshot, name));
  }

  /**
   * tokenizer.json, or the same made from vocab.json and merges.txt where those are all there is.
   */
  public static Optional<JsonParser> tokenizer(ModelSnapshot snapshot) throws IOException {
    if (snapshot.has("tokenizer.json")) {
      return Optional.of(parser(snapshot, "tokenizer.json"));
    }
    if (!snapshot.has(BpeDefinition.VOCABULARY)
        || !snapshot.has(BpeDefinition.MERGES)
        || Stream.of("tokenizer.model", "tekken.json", "vocab.txt").anyMatch(snapshot::has)) {
      return Optional.empty();
    }
    ObjectNode definition =
        BpeDefinition.of(
            object(snapshot, BpeDefinition.VOCABULARY),
            text(snapshot, BpeDefinition.MERGES),
            objectOrEmpty(snapshot, "tokenizer_config.json"),
            fault -> new InvalidModelException(snapshot.repository() + ": " + fault + "."));
    return Optional.of(definition.traverse(MAPPER));
  }

  public static JsonNode parse(String json) throws JsonProcessingException {
    return MAPPER.readTree(json);
  }

  /** Indented, with the same line ends on every platform. */
  public static byte[] write(JsonNode json) {
    return (json.toPrettyString().replace("\r\n", "\n") + "\n").getBytes(UTF_8);
  }

  /** A small file's bytes, unless a Git LFS pointer stands in for it. */
  public static byte[] read(ModelSnapshot snapshot, String name) {
    byte[] bytes = snapshot.read(name);
    refuseLfsPointer(snapshot, name, bytes);
    return bytes;
  }

  /** A small text file, in any encoding that an editor saves. */
  public static String text(ModelSnapshot snapshot, String name) {
    return TextFiles.decode(read(snapshot, name), name + " in " + snapshot.repository());
  }

  public static void refuseLfsPointer(ModelSnapshot snapshot, String name, byte[] start) {
    int length = LFS_POINTER.length;
    if (start.length >= length && Arrays.equals(start, 0, length, LFS_POINTER, 0, length)) {
      throw new InvalidModelException(
          "%s in %s is a Git LFS pointer, not the file itself. Run `git lfs pull` there."
              .formatted(name, snapshot.repository()));
    }
  }

  public static InvalidModelException malformed(
      ModelSnapshot snapshot, String name, IOException cause) {
    return new InvalidModelException(
        "%s in %s is not valid JSON: %s.".formatted(name, snapshot.repository(), reason(cause)),
        cause);
  }

  /** A parser's complaint, without the parser's advice about its own features. */
  public static String reason(IOException cause) {
    if (!(cause instanceof JsonProcessingException json)) {
      return String.valueOf(cause.getMessage());
    }
    String what = json.getOriginalMessage().split(": | \\(start| \\(for |, from `|\n", 2)[0];
    JsonLocation at = json.getLocation();
    return at == null
        ? what
        : "%s at line %d, column %d".formatted(what, at.getLineNr(), at.getColumnNr());
  }
}
