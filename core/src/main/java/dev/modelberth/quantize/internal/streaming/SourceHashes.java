package dev.modelberth.quantize.internal.streaming;

import dev.modelberth.quantize.internal.layout.OutputFile;
import dev.modelberth.quantize.internal.layout.Part;
import dev.modelberth.source.ModelReadException;
import dev.modelberth.source.ModelSnapshot;
import dev.modelberth.source.internal.files.FileVerifier;
import dev.modelberth.source.internal.files.ModelFiles;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * Checks each source file that a run reads against its published hash, from the bytes that stream
 * past. A file is judged before the last output that depends on it is finished.
 */
final class SourceHashes {
  private final ModelSnapshot snapshot;
  private final Map<String, FileVerifier> verifiers = new HashMap<>();
  private final Map<String, String> lastReaders = new HashMap<>();
  private boolean mismatch;

  /** Takes the outputs in the order in which they will be written. */
  SourceHashes(ModelSnapshot snapshot, List<OutputFile> outputs) {
    this.snapshot = snapshot;
    for (OutputFile output : outputs) {
      sourcesOf(output).forEach(source -> lastReaders.put(source, output.name()));
    }
  }

  void update(String file, long offset, byte[] bytes, int length) {
    verifier(file).update(offset, bytes, 0, length);
  }

  /** Judges the files that no later output reads. */
  void verifyAfter(OutputFile output) {
    for (String file : sourcesOf(output)) {
      if (output.name().equals(lastReaders.get(file))) {
        // Fetch the rest first, so that a broken connection is not taken for a wrong hash.
        update(file, snapshot.file(file).size(), new byte[0], 0);
        try {
          verifier(file).finish();
        } catch (ModelReadException e) {
          mismatch = true;
          throw e;
        }
      }
    }
  }

  /** Any tensor may have an adapter merged into it. */
  private Set<String> sourcesOf(OutputFile output) {
    Set<String> sources = output.sourceFiles();
    if (output.parts().stream().anyMatch(Part.Encoded.class::isInstance)) {
      ModelFiles.adapterWeights(snapshot).ifPresent(sources::add);
    }
    return sources;
  }

  /** Whether a file was corrupt, so that outputs which are already finished may be too. */
  boolean foundMismatch() {
    return mismatch;
  }

  private FileVerifier verifier(String file) {
    return verifiers.computeIfAbsent(file, name -> FileVerifier.of(snapshot, name));
  }
}
