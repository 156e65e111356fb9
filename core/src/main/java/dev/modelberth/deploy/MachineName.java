package dev.modelberth.deploy;

import java.io.IOException;
import java.net.InetAddress;
import java.net.UnknownHostException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;

/** Names the machine or container within which a pid means something. */
final class MachineName {
  private static final int MAX_HOST_LENGTH = 64;

  private MachineName() {}

  /** The host name, and where there is one a hash of the machine id, since host names repeat. */
  static String local() {
    String host = read("/proc/sys/kernel/hostname").orElseGet(MachineName::hostName);
    String safe = host.replaceAll("[^A-Za-z0-9.-]", "-").replaceFirst("^[.-]*", "");
    return (safe.isEmpty()
            ? "localhost"
            : safe.substring(0, Math.min(safe.length(), MAX_HOST_LENGTH)))
        + read("/etc/machine-id").map(id -> "-" + Integer.toHexString(id.hashCode())).orElse("");
  }

  private static String hostName() {
    try {
      return InetAddress.getLocalHost().getHostName();
    } catch (UnknownHostException e) {
      return "";
    }
  }

  private static Optional<String> read(String file) {
    try {
      return Optional.of(Files.readString(Path.of(file)).strip()).filter(text -> !text.isEmpty());
    } catch (IOException absent) {
      return Optional.empty();
    }
  }
}
