package dev.modelberth.source.internal.checkpoint;

import dev.modelberth.source.ModelFile;
import dev.modelberth.source.ModelSnapshot;
import java.io.ByteArrayInputStream;
import java.io.InputStream;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;

/** A stand-in snapshot in memory. A file may claim any size, and is zeros after its given start. */
public final class HeadersOnly implements ModelSnapshot {
  private final Map<String, byte[]> starts = new HashMap<>();
  private final Map<String, ModelFile> files = new HashMap<>();
  private int largestRead;

  public HeadersOnly with(String name, byte[] start, long size) {
    starts.put(name, start);
    files.put(name, new ModelFile(name, size, null));
    return this;
  }

  int largestRead() {
    return largestRead;
  }

  @Override
  public String repository() {
    return "memory";
  }

  @Override
  public Optional<String> commit() {
    return Optional.empty();
  }

  @Override
  public String identity() {
    return "0";
  }

  @Override
  public Set<String> fileNames() {
    return files.keySet();
  }

  @Override
  public ModelFile file(String name) {
    return files.get(name);
  }

  @Override
  public InputStream open(String name, long offset, long length) {
    Objects.checkFromIndexSize(offset, length, file(name).size());
    largestRead = Math.max(largestRead, (int) length);
    byte[] start = starts.get(name);
    int from = (int) Math.min(offset, start.length);
    return new ByteArrayInputStream(Arrays.copyOfRange(start, from, from + (int) length));
  }
}
