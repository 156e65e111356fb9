package dev.modelberth.examples.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.PropertyNamingStrategies;
import com.fasterxml.jackson.databind.annotation.JsonNaming;
import dev.modelberth.Pipeline;
import dev.modelberth.deploy.Deployer;
import dev.modelberth.deploy.LlamaCpp;
import dev.modelberth.quantize.Recipe;
import dev.modelberth.store.ArtifactStore;
import dev.modelberth.stress.StressCheck;
import dev.modelberth.stress.Target;
import dev.modelberth.upload.Uploader;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The options of {@code submit} that shape its pipeline. They are stored in the home under the
 * pipeline's name, so that a later command can build the same pipeline again.
 *
 * @param version of this stored form. Version 1 has no reply check.
 * @param config the JSON of {@code --config}
 */
@JsonNaming(PropertyNamingStrategies.SnakeCaseStrategy.class)
record Release(
    int version,
    String recipe,
    int requests,
    List<String> require,
    @Nullable Double confidence,
    boolean keep,
    boolean sharedBase,
    FollowUps followUps,
    @JsonInclude(JsonInclude.Include.NON_NULL) @Nullable Accuracy accuracy,
    @Nullable String config) {
  static final int VERSION = 2;

  /** The stage that is reported apart from the others. */
  static final String REPLY_CHECK = "replies";

  private static final String PREFIX = "cli-";
  private static final ObjectMapper MAPPER = new ObjectMapper();

  /** The options that a pipeline of this name was built from, if {@code submit} built it. */
  static Optional<Release> load(Path home, String pipeline) {
    Path file = folder(home).resolve(pipeline + ".json");
    if (!pipeline.startsWith(PREFIX) || !Files.exists(file)) {
      return Optional.empty();
    }
    try {
      JsonNode json = MAPPER.readTree(file.toFile());
      int version = json.path("version").asInt();
      if (version < 1 || version > VERSION) {
        throw new IllegalStateException(
            "%s has version %s, and this release reads up to version %d."
                .formatted(file, json.path("version"), VERSION));
      }
      return Optional.of(MAPPER.treeToValue(json, Release.class));
    } catch (IOException e) {
      throw new UncheckedIOException("Can't read " + file + ": " + e.getMessage(), e);
    }
  }

  /** The names of all the pipelines that are stored in a home. */
  static List<String> stored(Path home) {
    if (!Files.isDirectory(folder(home))) {
      return List.of();
    }
    try (Stream<Path> files = Files.list(folder(home))) {
      return files
          .map(file -> file.getFileName().toString())
          .filter(name -> name.endsWith(".json"))
          .map(name -> name.substring(0, name.length() - ".json".length()))
          .sorted()
          .toList();
    } catch (IOException e) {
      throw new UncheckedIOException("Can't list " + folder(home) + ": " + e, e);
    }
  }

  void save(Path home) {
    Path file = folder(home).resolve(name() + ".json");
    try {
      Path partial =
          Files.createTempFile(Files.createDirectories(folder(home)), name(), ".partial");
      Files.move(Files.writeString(partial, toJson()), file, StandardCopyOption.ATOMIC_MOVE);
    } catch (IOException e) {
      throw new UncheckedIOException("Can't write " + file + ": " + e, e);
    }
  }

  /** Other options give another name, so that processes sharing a home never mix up their runs. */
  String name() {
    return PREFIX
        + UUID.nameUUIDFromBytes(toJson().getBytes(UTF_8))
            .toString()
            .substring(0, 13)
            .replace("-", "");
  }

  /** Builds the pipeline, under the name that it was stored by, with its config opened. */
  Pipeline pipeline(String name, Path home, Optional<Config> opened) {
    List<Target> targets = require.stream().map(Target::parse).toList();
    UnaryOperator<StressCheck.Builder> check =
        builder -> {
          targets.forEach(builder::require);
          return (confidence == null ? builder : builder.confidence(confidence)).requests(requests);
        };
    // Bad options are refused now, before a submission is stored for them.
    StressCheck unused = check.apply(StressCheck.builder()).build();
    List<Deployer> deployers =
        opened
            .map(Config::deployers)
            .filter(configured -> !configured.isEmpty())
            .orElseGet(() -> List.of(LlamaCpp.builder().detached(keep).build()));
    Recipe named =
        accuracy == null ? Recipe.named(recipe) : accuracy.calibrate(Recipe.named(recipe), home);
    ArtifactStore store =
        opened
            .flatMap(Config::store)
            .orElseGet(() -> ArtifactStore.folder(home.resolve("artifacts")));
    Pipeline.Builder pipeline = Pipeline.builder(name);
    if (deployers.stream().anyMatch(Deployer::needsArtifact)) {
      pipeline.upload(named, store, opened.flatMap(Config::uploader).orElseGet(Uploader::inHost));
    }
    pipeline
        .deploy(deployers.get(0), deployers.stream().skip(1).toArray(Deployer[]::new))
        .stress(check);
    if (sharedBase) {
      pipeline.sharedBase();
    }
    if (version > 1) {
      pipeline.replies(UnaryOperator.identity());
    }
    if (accuracy != null) {
      accuracy.addCheck(pipeline, store, deployers.get(0));
    }
    return followUps.addTo(pipeline, home).build();
  }

  private String toJson() {
    return MAPPER.valueToTree(this).toPrettyString();
  }

  private static Path folder(Path home) {
    return home.resolve("pipelines");
  }
}
