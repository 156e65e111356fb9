package dev.modelberth.store;

import static java.nio.file.StandardOpenOption.CREATE_NEW;
import static java.nio.file.StandardOpenOption.WRITE;

import dev.modelberth.internal.Digests;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.channels.OverlappingFileLockException;
import java.nio.file.DirectoryStream;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.attribute.FileTime;
import java.time.Instant;
import java.util.UUID;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A file being written under a hidden name, and moved into place when finished.
 *
 * <p>Its writer holds a lock on it, which the system releases if the writer is killed. So the next
 * writer can tell the dead files from the live ones, and take their space back. One that can be
 * resumed has its key's hash in its name, and is left for that until it is swept.
 */
final class PartialFile implements ObjectWriter {
  private static final Logger log = LoggerFactory.getLogger(PartialFile.class);
  private static final String PREFIX = ".partial-";

  /** Marks this process's files: opening and closing one would release its lock. */
  private static final String OWN_PREFIX = PREFIX + UUID.randomUUID() + "-";

  private static final String RESUMABLE = ".resume-";
  private static final int MOVE_ATTEMPTS = 5;

  private final Path partial;
  private final Path target;
  private final FileChannel channel;
  private final long resumedBytes;

  private PartialFile(Path partial, Path target, long resumedBytes) throws IOException {
    this.partial = partial;
    this.target = target;
    this.resumedBytes = resumedBytes;
    this.channel =
        resumedBytes > 0
            ? FileChannel.open(partial, WRITE)
            : FileChannel.open(partial, CREATE_NEW, WRITE);
    try {
      channel.tryLock();
    } catch (IOException | OverlappingFileLockException e) {
      log.debug("Could not lock {}", partial, e);
    }
  }

  static PartialFile create(Path root, Path target, long size) {
    return open(root, target, "", size, 0);
  }

  static PartialFile resume(Path root, Path target, String key, long size, long atMost) {
    return open(root, target, RESUMABLE + Digests.sha256(key).substring(0, 32), size, atMost);
  }

  private static PartialFile open(Path root, Path target, String suffix, long size, long atMost) {
    try {
      if (!Files.isDirectory(root)) {
        Files.createDirectories(root);
      }
      removeDead(root, Instant.EPOCH);
      Path own = root.resolve(OWN_PREFIX + UUID.randomUUID() + suffix);
      long kept = suffix.isEmpty() ? 0 : takeOver(root, suffix, own, atMost);
      try {
        requireSpace(root, target, size - kept);
      } catch (StoreFullException full) {
        Files.deleteIfExists(own);
        throw full;
      }
      PartialFile file = new PartialFile(own, target, kept);
      try {
        file.channel.truncate(kept).position(kept);
      } catch (IOException e) {
        // As when the thread is interrupted. Nobody else will close it.
        if (kept > 0) {
          file.suspend();
        }
        file.close();
        throw e;
      }
      return file;
    } catch (IOException e) {
      throw FolderStore.failure("write", target, e);
    }
  }

  /** Moves a dead writer's file to {@code own}, and returns how much of it counts. Others go. */
  private static long takeOver(Path root, String suffix, Path own, long atMost) throws IOException {
    long kept = 0;
    try (DirectoryStream<Path> files =
        Files.newDirectoryStream(
            root, file -> isOthers(file) && file.toString().endsWith(suffix))) {
      for (Path file : files) {
        try (FileChannel probe = FileChannel.open(file, WRITE)) {
          if (probe.tryLock() == null) {
            continue;
          }
          long usable = Math.min(atMost, probe.size());
          if (usable > kept) {
            Files.move(file, own, StandardCopyOption.ATOMIC_MOVE);
            kept = usable;
          } else if (probe.size() > 0) {
            Files.delete(file);
          }
        } catch (IOException | OverlappingFileLockException e) {
          log.debug("Leaving {}", file, e);
        }
      }
    }
    return kept;
  }

  static boolean isPartial(String key) {
    return key.startsWith(PREFIX);
  }

  /** Removes the files whose writer is gone. */
  static int removeDead(Path root, Instant idleSince) {
    int removed = 0;
    try (DirectoryStream<Path> files = Files.newDirectoryStream(root, PartialFile::isOthers)) {
      for (Path file : files) {
        removed += removeIfDead(file, idleSince) ? 1 : 0;
      }
    } catch (NoSuchFileException nothingStoredYet) {
      return 0;
    } catch (IOException e) {
      throw FolderStore.failure("list", root, e);
    }
    return removed;
  }

  @Override
  public long resumedBytes() {
    return resumedBytes;
  }

  @Override
  public void write(ByteBuffer bytes) {
    try {
      while (bytes.hasRemaining()) {
        channel.write(bytes);
      }
    } catch (IOException e) {
      throw FolderStore.failure("write", target, e);
    }
  }

  @Override
  public void finish(String sha256) {
    publish(() -> Files.move(partial, target, StandardCopyOption.ATOMIC_MOVE));
  }

  /** Finishes, unless the target exists. */
  boolean finishIfAbsent() {
    return publish(
        () -> {
          try {
            Files.createLink(target, partial);
          } catch (FileAlreadyExistsException | NoSuchFileException e) {
            throw e;
          } catch (IOException | UnsupportedOperationException noHardLinks) {
            Files.move(partial, target);
          }
        });
  }

  /** Gives the file a name that is no longer this process's own. */
  @Override
  public void suspend() {
    String name = String.valueOf(partial.getFileName());
    try {
      if (name.contains(RESUMABLE) && Files.exists(partial)) {
        Files.move(partial, partial.resolveSibling(name.replace(OWN_PREFIX, PREFIX)));
      }
    } catch (IOException e) {
      log.warn("Could not keep {}", partial, e);
    }
    close();
  }

  @Override
  public void close() {
    try (channel) {
      Files.deleteIfExists(partial);
    } catch (IOException e) {
      log.warn("Could not remove {}", partial, e);
    }
  }

  private interface Move {
    void run() throws IOException;
  }

  private boolean publish(Move move) {
    try {
      if (!FileStamps.changeAtRestart()) {
        channel.force(false);
      }
      // File times tick coarsely. Set back, this one differs from that of any later write.
      Files.setLastModifiedTime(partial, FileTime.from(Instant.now().minusSeconds(2)));
      for (int attempt = 1; ; attempt++) {
        try {
          Files.createDirectories(target.getParent());
          move.run();
          channel.close();
          return true;
        } catch (NoSuchFileException emptyFolderRemovedMeanwhile) {
          if (attempt == MOVE_ATTEMPTS) {
            throw emptyFolderRemovedMeanwhile;
          }
        }
      }
    } catch (IOException e) {
      if (e instanceof FileAlreadyExistsException && Files.exists(target)) {
        return false;
      }
      throw FolderStore.failure("write", target, e);
    }
  }

  private static void requireSpace(Path root, Path target, long size) {
    long free = root.toFile().getUsableSpace();
    // Some mounts report no capacity at all, and take writes all the same.
    if (free < size && root.toFile().getTotalSpace() > 0) {
      throw new StoreFullException(
          ("The disk is full: no space left for %s, which needs %,d bytes where %,d are free."
                  + " Free some, or use another store.")
              .formatted(target, size, free),
          null);
    }
  }

  private static boolean isOthers(Path file) {
    String name = String.valueOf(file.getFileName());
    return isPartial(name) && !name.startsWith(OWN_PREFIX);
  }

  private static boolean removeIfDead(Path file, Instant idleSince) {
    try (FileChannel channel = FileChannel.open(file, WRITE)) {
      // An empty file may be one whose writer is about to lock it.
      boolean resumable = String.valueOf(file.getFileName()).contains(RESUMABLE);
      boolean settled =
          (channel.size() > 0 && !resumable)
              || Files.getLastModifiedTime(file).toInstant().isBefore(idleSince);
      return settled && channel.tryLock() != null && Files.deleteIfExists(file);
    } catch (IOException | OverlappingFileLockException e) {
      log.debug("Leaving {}", file, e);
      return false;
    }
  }
}
