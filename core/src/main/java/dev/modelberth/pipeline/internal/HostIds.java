package dev.modelberth.pipeline.internal;

import dev.modelberth.internal.ProcessId;
import java.io.IOException;
import java.net.InetAddress;
import java.net.UnknownHostException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.UUID;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Names hosts in leases, in a way that lets a process on the same machine see that one is dead:
 * {@code machine|pid|start time|random}.
 */
public final class HostIds {

  private static final Pattern ID = Pattern.compile("(.*)\\|(\\d+)\\|([^|]*)\\|\\w+");
  private static final String MACHINE = machine();

  private HostIds() {}

  /** A name for one host in this process. */
  public static String newId() {
    long pid = ProcessHandle.current().pid();
    String started = ProcessId.of(pid).map(ProcessId::started).orElse("0");
    return MACHINE + "|" + pid + "|" + started + "|" + UUID.randomUUID().toString().substring(0, 8);
  }

  /** True only if the host ran on this machine and its process is plainly gone. */
  public static boolean isDead(String host) {
    Matcher id = ID.matcher(host);
    if (!id.matches() || !id.group(1).equals(MACHINE)) {
      return false;
    }
    // In 1.0 the start was a number that drifts with the clock, so there only the pid counts.
    String started = id.group(3);
    return ProcessId.of(Long.parseLong(id.group(2)))
        .map(process -> !started.matches("\\d+") && !process.started().equals(started))
        .orElse(true);
  }

  /** The host for people: {@code process 4242 on worker-1}. */
  public static String describe(String host) {
    Matcher id = ID.matcher(host);
    return id.matches()
        ? "process " + id.group(2) + " on " + id.group(1).replaceFirst("/.*", "")
        : host;
  }

  /** Pods can share a host name but not their pids, so the boot and pid namespace count too. */
  private static String machine() {
    try {
      return Files.readString(Path.of("/proc/sys/kernel/hostname")).strip()
          + "/"
          + Files.readString(Path.of("/proc/sys/kernel/random/boot_id")).strip()
          + "/"
          + Files.readSymbolicLink(Path.of("/proc/self/ns/pid"));
    } catch (IOException notLinux) {
      try {
        return InetAddress.getLocalHost().getHostName();
      } catch (UnknownHostException e) {
        return "unknown/" + UUID.randomUUID();
      }
    }
  }
}
