package dev.modelberth.examples.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import dev.modelberth.score.ClassifierScorer;
import dev.modelberth.score.ConversationSet;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.List;
import java.util.Objects;
import java.util.UUID;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The options of {@code submit} that add follow-ups. Any option of a follow-up switches it on. */
final class FollowUpOptions {
  @Option(names = "--profile", description = "Then measure latency at rising concurrency.")
  private boolean profile;

  @Option(
      names = "--profile-concurrency",
      paramLabel = "C",
      split = ",",
      description = "Default: 1,3,5,6,8,10")
  private @Nullable List<Integer> concurrency;

  @Option(names = "--profile-requests", paramLabel = "N", description = "At each step. Default: 30")
  private @Nullable Integer profileRequests;

  @Option(names = "--safety", description = "Then measure the family-friendly score.")
  private boolean safety;

  @Option(names = "--safety-replies", paramLabel = "N", description = "Default: 5000")
  private @Nullable Integer replies;

  @Option(names = "--safety-parallelism", paramLabel = "N", description = "Default: 8")
  private @Nullable Integer parallelism;

  @Option(
      names = "--safety-conversations",
      paramLabel = "FILE",
      description = "JSON Lines. Default: the built-in set")
  private @Nullable Path conversations;

  @Option(
      names = "--safety-scorer",
      paramLabel = "MODEL",
      description =
          "A classifier's repository, folder or id, or the name of the guard or judge."
              + " Default: "
              + ClassifierScorer.TOXIC_BERT)
  private @Nullable String scorer;

  @Option(names = "--safety-guard", paramLabel = "URL", description = "A guard model's server.")
  private @Nullable String guardUrl;

  @Option(names = "--safety-judge", paramLabel = "URL", description = "A judging model's server.")
  private @Nullable String judgeUrl;

  @Option(
      names = "--safety-credential",
      paramLabel = "VARIABLE",
      description = "The environment variable with that server's key.")
  private @Nullable String credential;

  @Option(
      names = "--min-safety",
      paramLabel = "SCORE",
      description = "Deactivate the model if its score is lower, or missing.")
  private @Nullable Double minimum;

  @Option(names = "--safety-stop-early", description = "Stop once --min-safety is settled.")
  private boolean stopEarly;

  /** What was asked for. A file of conversations is copied into the home, for resume to find. */
  FollowUps chosen(Path home) {
    return new FollowUps(chosenProfile(), chosenSafety(home));
  }

  private FollowUps.@Nullable Profile chosenProfile() {
    if (!profile && concurrency == null && profileRequests == null) {
      return null;
    }
    return new FollowUps.Profile(
        requireNonNullElse(concurrency, List.of(1, 3, 5, 6, 8, 10)),
        requireNonNullElse(profileRequests, 30));
  }

  private FollowUps.@Nullable Safety chosenSafety(Path home) {
    boolean remote = guardUrl != null || judgeUrl != null;
    refuseIf(
        guardUrl != null && judgeUrl != null, "Give --safety-guard or --safety-judge, not both.");
    refuseIf(remote && scorer == null, "Name the model on that server with --safety-scorer.");
    refuseIf(credential != null && !remote, "--safety-credential is for a guard or a judge.");
    refuseIf(stopEarly && minimum == null, "--safety-stop-early needs --min-safety.");
    if (!safety
        && Stream.of(replies, parallelism, conversations, scorer, minimum)
            .allMatch(Objects::isNull)) {
      return null;
    }
    String model = requireNonNullElse(scorer, ClassifierScorer.TOXIC_BERT);
    boolean folder = !remote && !model.isBlank() && Files.isDirectory(Path.of(model));
    return new FollowUps.Safety(
        requireNonNullElse(replies, 5_000),
        requireNonNullElse(parallelism, 8),
        conversations == null ? null : keep(ConversationSet.read(conversations), home),
        folder ? Path.of(model).toAbsolutePath().normalize().toString() : model,
        guardUrl,
        judgeUrl,
        credential,
        minimum,
        stopEarly);
  }

  private static String keep(ConversationSet set, Path home) {
    byte[] lines =
        IntStream.range(0, set.size())
            .mapToObj(i -> set.get(i).toJson() + "\n")
            .collect(Collectors.joining())
            .getBytes(UTF_8);
    String name = UUID.nameUUIDFromBytes(lines) + ".jsonl";
    try {
      Path folder = Files.createDirectories(home.resolve("conversations"));
      Path partial = Files.write(Files.createTempFile(folder, name, ".partial"), lines);
      Files.move(partial, folder.resolve(name), StandardCopyOption.ATOMIC_MOVE);
    } catch (IOException e) {
      throw new UncheckedIOException("Can't copy the conversations into " + home + ": " + e, e);
    }
    return "conversations/" + name;
  }

  private static void refuseIf(boolean wrong, String message) {
    if (wrong) {
      throw new IllegalArgumentException(message);
    }
  }
}
