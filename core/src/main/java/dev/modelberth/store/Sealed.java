package dev.modelberth.store;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.modelberth.internal.Digests;
import dev.modelberth.internal.base.Versions;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.util.Optional;

/** The store's own JSON documents. Each has a version, and a checksum that reveals damage. */
final class Sealed {
  private static final int VERSION = 1;
  private static final int MAX_BYTES = 16 << 20;
  private static final ObjectMapper JSON = new ObjectMapper();

  private Sealed() {}

  static ObjectNode start(String kind) {
    return JSON.createObjectNode().put("kind", kind).put("version", VERSION);
  }

  static byte[] seal(ObjectNode document) {
    document.put("checksum", checksum(document));
    // Jackson indents with the platform's line ending, and the bytes must not depend on it.
    return (document.toPrettyString().replace("\r\n", "\n") + "\n").getBytes(UTF_8);
  }

  static void write(ArtifactStore store, String key, byte[] sealed) {
    try (ObjectWriter writer = store.create(key, sealed.length)) {
      writer.write(ByteBuffer.wrap(sealed));
      writer.finish(Digests.sha256(sealed));
    }
  }

  /** The document at the key; empty if it is absent, damaged or someone else's. */
  static Optional<JsonNode> read(ArtifactStore store, String key, String kind) {
    Optional<ObjectNode> parsed = bytes(store, key).flatMap(Sealed::parse);
    if (parsed.isEmpty() || !parsed.get().path("kind").asText().equals(kind)) {
      return Optional.empty();
    }
    ObjectNode document = parsed.get();
    Versions.require(
        store.location(key), document.path("version").asInt(VERSION), VERSION, StoreException::new);
    JsonNode recorded = document.remove("checksum");
    boolean intact = recorded != null && recorded.asText().equals(checksum(document));
    return intact ? Optional.of(document) : Optional.empty();
  }

  private static String checksum(ObjectNode document) {
    return Digests.sha256(document.toString());
  }

  private static Optional<byte[]> bytes(ArtifactStore store, String key) {
    Optional<InputStream> opened = store.open(key);
    if (opened.isEmpty()) {
      return Optional.empty();
    }
    try (InputStream in = opened.get()) {
      return Optional.of(in.readNBytes(MAX_BYTES));
    } catch (IOException e) {
      throw new StoreException("Could not read " + store.location(key) + ": " + e.getMessage(), e);
    }
  }

  private static Optional<ObjectNode> parse(byte[] bytes) {
    try {
      return JSON.readTree(bytes) instanceof ObjectNode object
          ? Optional.of(object)
          : Optional.empty();
    } catch (IOException notJson) {
      return Optional.empty();
    }
  }
}
