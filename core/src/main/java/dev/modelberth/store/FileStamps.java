package dev.modelberth.store;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.TreeMap;

/**
 * Text that changes whenever a file's bytes may have.
 *
 * <p>On Linux it includes the kernel's boot id. A file is then hashed again after a restart, so
 * data lost to a power cut is noticed, and writing need not wait for the disk.
 */
final class FileStamps {
  private static final String BOOT_ID = bootId();

  private FileStamps() {}

  static boolean changeAtRestart() {
    return !BOOT_ID.isEmpty();
  }

  static String of(Path file) throws IOException {
    boolean unix = file.getFileSystem().supportedFileAttributeViews().contains("unix");
    String attributes = unix ? "unix:ctime,ino,lastModifiedTime" : "creationTime,lastModifiedTime";
    return BOOT_ID + new TreeMap<>(Files.readAttributes(file, attributes)).values();
  }

  private static String bootId() {
    try {
      return Files.readString(Path.of("/proc/sys/kernel/random/boot_id")).strip();
    } catch (IOException notLinux) {
      return "";
    }
  }
}
