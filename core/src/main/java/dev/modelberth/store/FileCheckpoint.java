package dev.modelberth.store;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.modelberth.internal.Digests;
import java.nio.ByteBuffer;
import java.security.MessageDigest;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.Stream;

/**
 * How far an unfinished file is known to be right. A hash can't be put aside and taken up again, so
 * each attempt adds that of its own stretch, and the finished file is read back against them all.
 */
record FileCheckpoint(List<Stretch> stretches) {
  static final FileCheckpoint NONE = new FileCheckpoint(List.of());

  private static final String KIND = "modelberth.checkpoint";

  /** The bytes from the end of the stretch before, up to {@code end}. */
  record Stretch(long end, String sha256) {}

  static FileCheckpoint read(ArtifactStore store, String key) {
    List<Stretch> stretches = new ArrayList<>();
    Sealed.read(store, key, KIND)
        .ifPresent(
            json ->
                json.path("stretches")
                    .forEach(
                        it ->
                            stretches.add(
                                new Stretch(it.path("end").asLong(), it.path("sha256").asText()))));
    return new FileCheckpoint(List.copyOf(stretches));
  }

  void write(ArtifactStore store, String key) {
    ObjectNode json = Sealed.start(KIND);
    ArrayNode list = json.putArray("stretches");
    stretches.forEach(it -> list.addObject().put("end", it.end).put("sha256", it.sha256));
    Sealed.write(store, key, Sealed.seal(json));
  }

  long end() {
    return stretches.isEmpty() ? 0 : stretches.get(stretches.size() - 1).end;
  }

  FileCheckpoint plus(long end, String sha256) {
    return end == end()
        ? this
        : new FileCheckpoint(
            Stream.concat(stretches.stream(), Stream.of(new Stretch(end, sha256))).toList());
  }

  /** Takes a file's bytes in order, and finds out whether they are these stretches. */
  static final class Check implements Consumer<ByteBuffer> {
    private final Deque<Stretch> left;
    private final MessageDigest digest = Digests.startSha256();
    private long position;
    private boolean wrong;

    Check(FileCheckpoint expected) {
      left = new ArrayDeque<>(expected.stretches);
    }

    @Override
    public void accept(ByteBuffer bytes) {
      while (bytes.hasRemaining() && !left.isEmpty()) {
        int count = (int) Math.min(bytes.remaining(), left.getFirst().end - position);
        digest.update(bytes.slice(bytes.position(), count));
        bytes.position(bytes.position() + count);
        position += count;
        if (position == left.getFirst().end) {
          wrong |= !Digests.finish(digest).equals(left.removeFirst().sha256);
        }
      }
      wrong |= bytes.hasRemaining();
    }

    boolean passed() {
      return !wrong && left.isEmpty();
    }
  }
}
