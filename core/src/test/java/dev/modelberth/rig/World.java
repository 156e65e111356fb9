package dev.modelberth.rig;

import static java.nio.file.StandardOpenOption.APPEND;
import static java.nio.file.StandardOpenOption.CREATE;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.function.Consumer;
import java.util.stream.Stream;

/**
 * A stand-in for everything outside the journal, in a folder so that it outlives a killed JVM. A
 * thing is a file, and every call is a line of a log.
 */
public final class World {
  private final Path things;
  private final Path log;
  private final Consumer<String> around;

  /** {@code around} hears of each remote call, just before and just after it takes effect. */
  public World(Path folder, Consumer<String> around) {
    this.things = folder.resolve("things");
    this.log = folder.resolve("calls.log");
    this.around = around;
    io(
        () ->
            Files.writeString(
                Files.createDirectories(things).resolveSibling(log.getFileName()),
                "",
                CREATE,
                APPEND));
  }

  /** Creates a thing with its owner's label, or adopts the one that is there. */
  public void create(String name, String owner) {
    call(
        "create " + name,
        () ->
            exists(name)
                ? null
                : note("created " + name, Files.writeString(things.resolve(name), owner)));
  }

  public void remove(String name) {
    call(
        "remove " + name,
        () -> Files.deleteIfExists(things.resolve(name)) ? note("removed " + name, null) : null);
  }

  /** Removes a thing behind everyone's back. */
  public void lose(String name) {
    io(() -> Files.deleteIfExists(things.resolve(name)));
  }

  public boolean exists(String name) {
    return Files.exists(things.resolve(name));
  }

  public String ownerOf(String name) {
    return io(() -> Files.readString(things.resolve(name)));
  }

  public List<String> things() {
    return Stream.of(things.toFile().list()).sorted().toList();
  }

  public void note(String line) {
    io(() -> Files.writeString(log, line + "\n", APPEND));
  }

  public List<String> log() {
    return io(() -> Files.readAllLines(log));
  }

  /** The rest of each line that starts with that word. */
  public List<String> log(String verb) {
    return log().stream()
        .filter(line -> line.startsWith(verb + " "))
        .map(line -> line.substring(verb.length() + 1))
        .toList();
  }

  private Path note(String line, Path result) {
    note(line);
    return result;
  }

  private void call(String what, Callable<?> effect) {
    around.accept("before " + what);
    io(effect);
    around.accept("after " + what);
  }

  /** Deaf to interrupts, like a request that is already on its way. */
  private static <T> T io(Callable<T> work) {
    boolean interrupted = Thread.interrupted();
    try {
      return work.call();
    } catch (Exception e) {
      throw new IllegalStateException(e);
    } finally {
      if (interrupted) {
        Thread.currentThread().interrupt();
      }
    }
  }
}
