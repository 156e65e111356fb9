package dev.modelberth.internal;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.Optional;
import java.util.function.Function;

/**
 * One process, for all time. A pid alone is given out again, so it comes with the start time.
 *
 * @param started on Linux the boot id and the ticks since boot, which no change of clock moves
 */
public record ProcessId(long pid, String started) {
  private static final Path BOOT_ID = Path.of("/proc/sys/kernel/random/boot_id");
  private static final boolean HAS_PROC = Files.exists(Path.of("/proc/self/stat"));

  /** Where the start time is among the fields that follow the command's name in proc(5). */
  private static final int START_TIME_FIELD = 19;

  private static final Duration GRACE = Duration.ofSeconds(3);
  private static final Duration KILL_LIMIT = Duration.ofSeconds(30);
  private static final long POLL_MILLIS = 10;

  /** The process that has this pid now, if there is one. */
  public static Optional<ProcessId> of(long pid) {
    Optional<String> started =
        HAS_PROC
            ? startedOnLinux(pid)
            : ProcessHandle.of(pid).flatMap(p -> p.info().startInstant()).map(Instant::toString);
    return started.map(time -> new ProcessId(pid, time));
  }

  public boolean isAlive() {
    return of(pid).equals(Optional.of(this));
  }

  /** Asks the process to end, forces it after a grace period, and waits until it is gone. */
  public void end(Function<String, RuntimeException> failure) throws InterruptedException {
    handle().ifPresent(ProcessHandle::destroy);
    boolean ended = false;
    try {
      ended = awaitEnd(GRACE);
    } finally {
      if (!ended) {
        handle().ifPresent(ProcessHandle::destroyForcibly);
      }
    }
    if (!ended && !awaitEnd(KILL_LIMIT)) {
      throw failure.apply("Process " + pid + " could not be ended.");
    }
  }

  private Optional<ProcessHandle> handle() {
    // A handle keeps to the process that it was made for, so make it before the comparison.
    return ProcessHandle.of(pid).filter(handle -> isAlive());
  }

  private boolean awaitEnd(Duration limit) throws InterruptedException {
    long start = System.nanoTime();
    while (isAlive()) {
      if (System.nanoTime() - start > limit.toNanos()) {
        return false;
      }
      Thread.sleep(POLL_MILLIS);
    }
    return true;
  }

  private static Optional<String> startedOnLinux(long pid) {
    Path folder = Path.of("/proc", Long.toString(pid));
    try {
      String stat = Files.readString(folder.resolve("stat"), ISO_8859_1);
      String[] fields = stat.substring(stat.lastIndexOf(')') + 2).split(" ", -1);
      // An orphan stays a zombie for ever in a container whose first process reaps nothing.
      if (fields[0].equals("Z") || fields[0].equals("X")) {
        return Optional.empty();
      }
      String boot = Files.exists(BOOT_ID) ? Files.readString(BOOT_ID).strip() : "";
      return Optional.of(boot + "+" + fields[START_TIME_FIELD]);
    } catch (IOException e) {
      if (Files.exists(folder)) {
        throw new UncheckedIOException("Could not tell whether process " + pid + " runs", e);
      }
      return Optional.empty();
    }
  }
}
