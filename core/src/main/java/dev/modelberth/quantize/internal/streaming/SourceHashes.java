package dev.modelberth.quantize.internal.streaming;

import dev.modelberth.quantize.internal.layout.Part;
import dev.modelberth.source.ModelReadException;
import dev.modelberth.source.ModelSnapshot;
import dev.modelberth.source.internal.files.FileVerifier;
import dev.modelberth.source.internal.files.ModelFiles;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * Checks each source file that a lane reads against its published hash, from the bytes that stream
 * past. A file is judged as soon as the last part that reads it is made.
 */
final class SourceHashes {
  private final ModelSnapshot snapshot;
  private final Set<Part> lastReaders = Collections.newSetFromMap(new IdentityHashMap<>());

  /** The files that have been read from, and are not judged yet. */
  private final Map<String, FileVerifier> open = new HashMap<>();

  private final Set<String> verified = new HashSet<>();

  /** Any tensor may have an adapter merged into it. */
  private final Optional<String> adapter;

  private boolean mismatch;

  /** Takes the parts in the order in which they will be made. */
  SourceHashes(ModelSnapshot snapshot, List<Part> parts) {
    this.snapshot = snapshot;
    Map<String, Part> last = new HashMap<>();
    parts.forEach(part -> last.put(sourceOf(part), part));
    lastReaders.addAll(last.values());
    adapter =
        ModelFiles.adapterWeights(snapshot)
            .filter(unused -> parts.stream().anyMatch(Part.Encoded.class::isInstance));
  }

  /** An earlier attempt's checkpoint vouches for the part, so its file needs no fetching for it. */
  void checkedEarlier(Part part) {
    if (lastReaders.contains(part)
        && isHashed(sourceOf(part))
        && !open.containsKey(sourceOf(part))) {
      verified.add(sourceOf(part));
    }
  }

  void update(String file, long offset, byte[] bytes, int length) {
    if (!verified.contains(file)) {
      verifier(file).update(offset, bytes, 0, length);
    }
  }

  void after(Part part) {
    if (lastReaders.contains(part)) {
      verify(sourceOf(part));
    }
  }

  /**
   * Checks the adapter, and that files without a hash have not changed.
   *
   * @return whether all that has been read is now known to be right
   */
  boolean checkWhatCanBe() {
    adapter.ifPresent(this::verify);
    open.keySet().stream().filter(file -> !isHashed(file)).toList().forEach(this::verify);
    return open.isEmpty();
  }

  /** Whether a file was corrupt, so that outputs which are already finished may be too. */
  boolean foundMismatch() {
    return mismatch;
  }

  private void verify(String file) {
    if (verified.contains(file)) {
      return;
    }
    // Fetch the rest first, so that a broken connection is not taken for a wrong hash.
    update(file, snapshot.file(file).size(), new byte[0], 0);
    try {
      verifier(file).finish();
    } catch (ModelReadException e) {
      mismatch = true;
      throw e;
    }
    open.remove(file);
    if (isHashed(file)) {
      verified.add(file);
    }
  }

  private boolean isHashed(String file) {
    return snapshot.file(file).expectedHash() != null;
  }

  private FileVerifier verifier(String file) {
    return open.computeIfAbsent(file, name -> FileVerifier.of(snapshot, name));
  }

  private static String sourceOf(Part part) {
    return part.source().orElseThrow().file();
  }
}
