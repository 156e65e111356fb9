package dev.modelberth.examples.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonLocation;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.StreamReadConstraints;
import com.fasterxml.jackson.core.StreamReadFeature;
import com.fasterxml.jackson.core.json.JsonReadFeature;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.modelberth.deploy.Deployer;
import dev.modelberth.deploy.ExistingServer;
import dev.modelberth.inference.Endpoint;
import dev.modelberth.kubernetes.Cluster;
import dev.modelberth.store.ArtifactStore;
import dev.modelberth.store.s3.S3Store;
import dev.modelberth.store.s3.S3StoreBuilder;
import dev.modelberth.upload.Uploader;
import java.io.IOException;
import java.io.InputStream;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * The file of {@code submit --config}: the store, the cluster and the resources, or a server that
 * already runs, to use in place of this machine. It names credentials and never holds them. Reading
 * it sends no request.
 */
final class Config implements AutoCloseable {
  private static final int VERSION = 1;
  private static final int MAX_BYTES = 1 << 20;

  /** Given bytes, Jackson detects UTF-16 and skips a byte order mark. */
  private static final ObjectMapper JSON =
      new ObjectMapper(
              JsonFactory.builder()
                  .enable(JsonReadFeature.ALLOW_JAVA_COMMENTS, JsonReadFeature.ALLOW_TRAILING_COMMA)
                  .enable(StreamReadFeature.STRICT_DUPLICATE_DETECTION)
                  .streamReadConstraints(
                      StreamReadConstraints.builder().maxNestingDepth(32).build())
                  .build())
          .enable(DeserializationFeature.FAIL_ON_TRAILING_TOKENS);

  private final JsonNode tree;
  private @Nullable ArtifactStore store;
  private @Nullable Cluster cluster;
  private Optional<Uploader> uploader = Optional.empty();
  private List<Deployer> deployers = List.of();

  private Config(JsonNode tree) {
    this.tree = tree;
  }

  /** Paths in the file start from its folder, and S3's credentials are in the environment. */
  static Config read(Path file, Map<String, String> environment) {
    byte[] bytes;
    try (InputStream in = Files.newInputStream(file)) {
      bytes = in.readNBytes(MAX_BYTES + 1);
    } catch (NoSuchFileException e) {
      throw new IllegalArgumentException("There is no config file at " + file + ".", e);
    } catch (IOException e) {
      throw new IllegalArgumentException("Can't read " + file + ": " + e.getMessage(), e);
    }
    if (bytes.length > MAX_BYTES) {
      throw new IllegalArgumentException(file + " is over 1 MiB, too large for a config file.");
    }
    return open(file.toString(), bytes, file.toAbsolutePath().resolveSibling(""), environment);
  }

  /** Reads what {@link #toJson} wrote. */
  static Config parse(String json, Map<String, String> environment) {
    byte[] bytes = json.getBytes(UTF_8);
    return open("The stored config", bytes, Path.of("").toAbsolutePath(), environment);
  }

  /** The config with its paths made absolute, to store for a resume. */
  String toJson() {
    return tree.toString();
  }

  Optional<ArtifactStore> store() {
    return Optional.ofNullable(store);
  }

  Optional<Uploader> uploader() {
    return uploader;
  }

  /** In the order in which they are tried. Empty if the model is to run on this machine. */
  List<Deployer> deployers() {
    return deployers;
  }

  @Override
  public void close() {
    try (ArtifactStore closedStore = store;
        Cluster closedCluster = cluster) {
      deployers.forEach(Deployer::close);
    }
  }

  private static Config open(
      String name, byte[] bytes, Path base, Map<String, String> environment) {
    Config config = new Config(parseTree(name, bytes));
    try {
      return ConfigSection.read(config.tree, "", root -> config.load(root, base, environment));
    } catch (IllegalArgumentException e) {
      config.close();
      throw new IllegalArgumentException(name + ": " + e.getMessage(), e);
    }
  }

  private static JsonNode parseTree(String name, byte[] bytes) {
    try {
      return JSON.readTree(bytes);
    } catch (JsonProcessingException e) {
      JsonLocation at = e.getLocation();
      String where =
          at == null ? "" : " at line " + at.getLineNr() + ", column " + at.getColumnNr();
      String problem =
          e.getOriginalMessage()
              .replaceFirst("(?s) \\((start marker|bound as|for ).*|, from `.*`|: enable `.*", "");
      throw new IllegalArgumentException(name + " is not JSON" + where + ": " + problem, e);
    } catch (IOException e) {
      throw new IllegalArgumentException(name + " is not JSON in UTF-8 or UTF-16.", e);
    }
  }

  private Config load(ConfigSection root, Path base, Map<String, String> environment) {
    int version =
        root.value("version", ConfigSection::count)
            .orElseThrow(
                () -> new IllegalArgumentException("\"version\" is missing. Add \"version\": 1."));
    if (version != VERSION) {
      throw new IllegalArgumentException(
          "it has version %s, and this Modelberth reads version %s.".formatted(version, VERSION));
    }
    root.section("store", section -> store = openStore(section, base, environment));
    Optional<Cluster.Builder> where = root.section("cluster", s -> ClusterConfig.cluster(s, base));
    uploader = root.section("upload", section -> ClusterConfig.upload(section, connect(where)));
    deployers =
        root.section("kserve", section -> ClusterConfig.kserve(section, connect(where)))
            .orElse(List.of());
    Optional<Deployer> server = root.section("server", Config::existingServer);
    root.refuseUnknownKeys();
    if (server.isPresent()) {
      if (store != null || where.isPresent()) {
        throw new IllegalArgumentException(
            "nothing is uploaded or deployed for a \"server\". Remove it, or the other sections.");
      }
      deployers = List.of(server.get());
    }
    if (where.isPresent() && cluster == null) {
      throw new IllegalArgumentException(
          "nothing runs on the cluster. Add \"upload\" or \"kserve\".");
    }
    return this;
  }

  private Cluster connect(Optional<Cluster.Builder> where) {
    if (cluster == null) {
      cluster =
          where
              .orElseThrow(
                  () ->
                      new IllegalArgumentException(
                          "it needs a cluster. Add \"cluster\": {\"namespace\": \"...\"} beside it."))
              .build();
    }
    return cluster;
  }

  private static Deployer existingServer(ConfigSection section) {
    Endpoint.Builder endpoint =
        Endpoint.builder(section.required("url"), section.required("model"));
    section.text("credential", endpoint::credential);
    section.pairs("headers", endpoint::header);
    return ExistingServer.at(endpoint.build());
  }

  private static ArtifactStore openStore(
      ConfigSection section, Path base, Map<String, String> environment) {
    Optional<Path> folder = section.path("folder", base);
    if (folder.isPresent()) {
      return ArtifactStore.folder(folder.get());
    }
    S3StoreBuilder s3 = S3Store.builder(section.required("url")).environment(environment);
    section.text("endpoint", url -> s3.endpoint(URI.create(url)));
    section.text("region", s3::region);
    section.flag("path_style", s3::pathStyle);
    section.flag("create_bucket", s3::createBucket);
    section.flag("checksums", s3::checksums);
    return s3.build();
  }
}
