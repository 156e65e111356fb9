package dev.modelberth.source;

import dev.modelberth.internal.Digests;
import dev.modelberth.source.internal.files.ModelFiles;
import dev.modelberth.source.internal.files.ReadFailures;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.SortedMap;
import org.jspecify.annotations.Nullable;

/** A folder as it was when it was listed. A file that changes afterwards is refused. */
final class FolderSnapshot implements ModelSnapshot {
  private final Path folder;
  private final SortedMap<String, FileStamp> stamps;
  private final FileHashes hashes;
  private @Nullable String identity;

  FolderSnapshot(Path folder, SortedMap<String, FileStamp> stamps, FileHashes hashes) {
    this.folder = folder;
    this.stamps = stamps;
    this.hashes = hashes;
  }

  @Override
  public String repository() {
    return folder.toString();
  }

  @Override
  public Optional<String> commit() {
    return Optional.empty();
  }

  @Override
  public synchronized String identity() {
    if (identity == null) {
      List<String> names = ModelFiles.all(this).stream().sorted().toList();
      List<String> sums = hashes.sha256(names.stream().map(folder::resolve).toList());
      StringBuilder listing = new StringBuilder();
      for (int i = 0; i < names.size(); i++) {
        listing.append(sums.get(i)).append("  ").append(file(names.get(i)).name()).append('\n');
      }
      identity = Digests.sha256(listing.toString());
    }
    return identity;
  }

  @Override
  public Set<String> fileNames() {
    return Collections.unmodifiableSet(stamps.keySet());
  }

  @Override
  public ModelFile file(String name) {
    FileStamp stamp = stamps.get(name);
    if (stamp == null) {
      throw new InvalidModelException(folder + " has no " + name + ".");
    }
    try {
      if (!stamp.equals(FileStamp.of(folder.resolve(name)))) {
        throw ReadFailures.changed(repository(), name);
      }
    } catch (IOException e) {
      throw ReadFailures.reading(repository(), name, e);
    }
    return new ModelFile(name, stamp.size(), null);
  }

  @Override
  public Optional<Path> localPath(String name) {
    return Optional.of(folder.resolve(file(name).name()));
  }

  @Override
  public InputStream open(String name, long offset, long length) throws IOException {
    RangeStream.checkRange(file(name), offset, length);
    FileChannel channel = FileChannel.open(folder.resolve(name));
    return new RangeStream(offset, length) {
      @Override
      int readAt(long position, byte[] bytes, int from, int count) throws IOException {
        // The JDK copies through a direct buffer of the same size, and keeps it for the thread.
        int read = channel.read(ByteBuffer.wrap(bytes, from, Math.min(count, 1 << 18)), position);
        if (read < 0) {
          throw new EOFException("it ends at byte " + position);
        }
        return read;
      }

      @Override
      public void close() throws IOException {
        channel.close();
      }
    };
  }

  @Override
  public String toString() {
    return repository();
  }
}
