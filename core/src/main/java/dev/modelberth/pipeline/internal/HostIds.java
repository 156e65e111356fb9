package dev.modelberth.pipeline.internal;

import java.io.IOException;
import java.net.InetAddress;
import java.net.UnknownHostException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.UUID;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Names hosts in leases, in a way that lets a process on the same machine see that one is dead:
 * {@code machine|pid|start time|random}.
 */
public final class HostIds {
  /** Linux derives start times from the boot time, which drifts when the clock is adjusted. */
  private static final Duration START_TIME_SLACK = Duration.ofSeconds(30);

  private static final Pattern ID = Pattern.compile("(.*)\\|(\\d+)\\|(\\d+)\\|\\w+");
  private static final String MACHINE = machine();

  private HostIds() {}

  /** A name for one host in this process. */
  public static String newId() {
    ProcessHandle self = ProcessHandle.current();
    long started = self.info().startInstant().map(Instant::toEpochMilli).orElse(0L);
    return MACHINE
        + "|"
        + self.pid()
        + "|"
        + started
        + "|"
        + UUID.randomUUID().toString().substring(0, 8);
  }

  /** True only if the host ran on this machine and its process is plainly gone. */
  public static boolean isDead(String host) {
    Matcher id = ID.matcher(host);
    if (!id.matches() || !id.group(1).equals(MACHINE)) {
      return false;
    }
    long started = Long.parseLong(id.group(3));
    return ProcessHandle.of(Long.parseLong(id.group(2)))
        .map(process -> started > 0 && startedLongAfter(process, Instant.ofEpochMilli(started)))
        .orElse(true);
  }

  /** The host for people: {@code process 4242 on worker-1}. */
  public static String describe(String host) {
    Matcher id = ID.matcher(host);
    return id.matches()
        ? "process " + id.group(2) + " on " + id.group(1).replaceFirst("/.*", "")
        : host;
  }

  private static boolean startedLongAfter(ProcessHandle process, Instant time) {
    return process.info().startInstant().filter(time.plus(START_TIME_SLACK)::isBefore).isPresent();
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
