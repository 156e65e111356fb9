package dev.modelberth.quantize.internal.streaming;

import dev.modelberth.quantize.internal.layout.Part;
import dev.modelberth.store.ArtifactWriter;
import java.nio.ByteBuffer;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * Takes a file's parts in any order, and writes them in the file's. It adds those that the plan
 * already knows, and keeps a part that comes early in a {@link Spool}.
 */
final class Assembler implements AutoCloseable {
  private final List<Part> parts;
  private final ArtifactWriter writer;
  private final Spool spool = new Spool();

  /** Where each early part starts in the spool, by its index. */
  private final Map<Integer, Long> early = new HashMap<>();

  private int due;
  private int current;

  /** How much of the part that is due an earlier attempt has stored. */
  private long stored;

  Assembler(List<Part> parts, ArtifactWriter writer) {
    this.parts = parts;
    this.writer = writer;
  }

  /** Goes to the writer's position, and returns the index of the first part that must be made. */
  int skipWhatIsStored() {
    stored = writer.position();
    while (stored > 0 && due < parts.size() && stored >= parts.get(due).size()) {
      stored -= parts.get(due++).size();
    }
    catchUp();
    return due;
  }

  void begin(int index) {
    current = index;
    if (current != due) {
      early.put(current, spool.size());
    }
  }

  void write(ByteBuffer bytes) {
    if (current == due) {
      append(bytes);
    } else {
      spool.append(bytes);
    }
  }

  void end() {
    if (current == due) {
      due++;
      catchUp();
    }
  }

  boolean holdsNothingBack() {
    return early.isEmpty();
  }

  private void catchUp() {
    for (; due < parts.size(); due++) {
      Long offset = early.remove(due);
      if (offset != null) {
        spool.copy(offset, parts.get(due).size(), this::append);
      } else if (parts.get(due) instanceof Part.Literal literal) {
        append(literal.bytes().duplicate());
      } else {
        break;
      }
    }
    if (early.isEmpty()) {
      spool.clear();
    }
  }

  private void append(ByteBuffer bytes) {
    int repeated = (int) Math.min(stored, bytes.remaining());
    stored -= repeated;
    writer.write(bytes.position(bytes.position() + repeated));
  }

  @Override
  public void close() {
    spool.close();
  }
}
