package dev.modelberth.format;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import ai.djl.huggingface.tokenizers.jni.TokenizersLibrary;
import dev.modelberth.internal.base.Durations;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.CancellationException;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Tries a definition in a process of its own. A panic in the native tokenizer ends whichever
 * process it is in, and {@link PanicCheck} knows only some of the causes.
 */
final class TokenizerTrial {
  private static final Logger LOG = LoggerFactory.getLogger(TokenizerTrial.class);
  private static final Duration PATIENCE = Duration.ofSeconds(60);
  private static final Pattern PANIC = Pattern.compile("panicked at [^\\n]*\\n([^\\n]{0,300})");

  /** A name for each definition that has passed in this process. */
  private static final Set<UUID> PASSED = ConcurrentHashMap.newKeySet();

  private TokenizerTrial() {}

  static void require(String definition, TokenizerFiles files) {
    byte[] bytes = definition.getBytes(UTF_8);
    UUID name = UUID.nameUUIDFromBytes(bytes);
    if (PASSED.contains(name)) {
      return;
    }
    try {
      Path folder = Files.createTempDirectory("modelberth-tokenizer");
      try {
        Optional<String> fault = run(bytes, folder);
        if (fault.isPresent()) {
          throw files.invalid("tokenizer.json " + fault.get());
        }
        PASSED.add(name);
      } finally {
        delete(folder);
      }
    } catch (IOException e) {
      LOG.warn("A tokenizer is loaded untried, since no process could try it: {}", e.toString());
    }
  }

  /** The two classes are copied out, since a host's class path may be inside one jar. */
  private static Optional<String> run(byte[] definition, Path folder) throws IOException {
    for (Class<?> type : List.of(TokenizerTrialMain.class, TokenizersLibrary.class)) {
      String resource = type.getName().replace('.', '/') + ".class";
      try (InputStream code = requireNonNull(type.getResourceAsStream("/" + resource))) {
        Files.createDirectories(folder.resolve(resource).getParent());
        Files.copy(code, folder.resolve(resource));
      }
    }
    Files.write(folder.resolve(TokenizerTrialMain.DEFINITION), definition);
    Path log = folder.resolve("log");
    ProcessBuilder child =
        new ProcessBuilder(
            Path.of(System.getProperty("java.home"), "bin", "java").toString(),
            "-XX:+UseSerialGC",
            "-XX:TieredStopAtLevel=1",
            "-XX:-UsePerfData",
            "-XX:-CreateCoredumpOnCrash",
            "-cp",
            ".",
            TokenizerTrialMain.class.getName(),
            NativeTokenizer.libraryFile().toString());
    // A host's agents and debug ports are not for this process.
    child
        .environment()
        .keySet()
        .removeAll(List.of("JAVA_TOOL_OPTIONS", "JDK_JAVA_OPTIONS", "_JAVA_OPTIONS"));
    Process process =
        child
            .directory(folder.toFile())
            .redirectErrorStream(true)
            .redirectOutput(log.toFile())
            .start();
    try {
      if (!process.waitFor(PATIENCE.toSeconds(), TimeUnit.SECONDS)) {
        return Optional.of(
            "keeps the native tokenizer busy for over " + Durations.format(PATIENCE));
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new CancellationException("Loading a tokenizer was interrupted.");
    } finally {
      process.destroyForcibly();
    }
    String output = Files.readString(log, ISO_8859_1);
    if (!Files.exists(folder.resolve(TokenizerTrialMain.STARTED))) {
      throw new IOException(output.lines().findFirst().orElse("exit code " + process.exitValue()));
    }
    Matcher panic = PANIC.matcher(output);
    return process.exitValue() == 0
        ? Optional.empty()
        : Optional.of(
            "makes the native tokenizer crash" + (panic.find() ? ": " + panic.group(1) : ""));
  }

  private static void delete(Path folder) throws IOException {
    try (Stream<Path> files = Files.walk(folder)) {
      for (Path file : files.sorted(Comparator.reverseOrder()).toList()) {
        Files.delete(file);
      }
    }
  }
}
