package dev.modelberth.internal;

import java.io.File;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;

/** Finds the programs that run as child processes. */
public final class Programs {
  private Programs() {}

  /** The program at a path, or with a bare name on the PATH. */
  public static Optional<Path> find(Path program) {
    String path = Objects.requireNonNullElse(System.getenv("PATH"), "");
    Stream<Path> places =
        program.getParent() == null
            ? Arrays.stream(path.split(File.pathSeparator))
                .filter(folder -> !folder.isEmpty())
                .map(folder -> Path.of(folder).resolve(program))
            : Stream.of(program);
    return places
        .flatMap(place -> Stream.of(place, Path.of(place + ".exe")))
        .filter(place -> Files.isRegularFile(place) && Files.isExecutable(place))
        .findFirst()
        .map(Path::toAbsolutePath);
  }

  /** Says that it was not found, as a sentence. */
  public static String missing(Path program) {
    return program + (program.getParent() == null ? " is not on the PATH." : " is not a program.");
  }
}
