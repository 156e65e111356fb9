package dev.modelberth.deploy;

import dev.modelberth.inference.GenerationParams;
import dev.modelberth.source.ModelInfo;
import dev.modelberth.store.Artifact;
import dev.modelberth.store.ArtifactFormat;
import dev.modelberth.store.ArtifactStore;
import java.nio.file.Path;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** What to serve, and for whom. Immutable. */
public final class DeploymentRequest {
  private static final Pattern NAME = Pattern.compile("[A-Za-z0-9][A-Za-z0-9._-]{0,127}");

  private final Builder values;

  private DeploymentRequest(Builder values) {
    this.values = values;
  }

  /** Starts a request for the deployment of that name, such as a submission's id. */
  public static Builder builder(String name) {
    return new Builder(requireName("name", name));
  }

  /** A builder that starts from this request. */
  public Builder toBuilder() {
    return values.copy();
  }

  /** The deployment's name, unique for its owner. */
  public String name() {
    return values.name;
  }

  /** The installation that the deployment belongs to. */
  public String owner() {
    return values.owner;
  }

  /** What is known of the model. */
  public Optional<ModelInfo> model() {
    return Optional.ofNullable(values.model);
  }

  /** The format that the artifact has or will have; empty if there will be none. */
  public Optional<ArtifactFormat> format() {
    return Optional.ofNullable(values.format);
  }

  /** The weights; empty while planning, and for a server that has its own. */
  public Optional<Artifact> artifact() {
    return Optional.ofNullable(values.artifact);
  }

  /** The store that holds or will hold the artifact. */
  public Optional<ArtifactStore> store() {
    return Optional.ofNullable(values.store);
  }

  /** The artifact's folder or URL prefix, which a plan may know before there is an artifact. */
  public Optional<String> artifactLocation() {
    return Optional.ofNullable(values.artifactLocation);
  }

  /** The requests that the deployment must have room for. */
  public GenerationParams generation() {
    return values.generation;
  }

  /** The submission's free labels. */
  public Map<String, String> labels() {
    return values.labels;
  }

  /** A folder on this machine for logs, process records and fetched weights. */
  public Path workFolder() {
    return values.workFolder;
  }

  /** Present if the server is to apply adapters beside the artifact, which is then their base. */
  public Optional<SharedBase> sharedBase() {
    return Optional.ofNullable(values.sharedBase);
  }

  /** The adapters to start with, which are in the same store. */
  public List<Artifact> adapters() {
    return values.adapters;
  }

  static String requireName(String what, String text) {
    if (!NAME.matcher(text).matches()) {
      throw new IllegalArgumentException(
          ("'%s' can't be a deployment's %s. Use up to 128 letters, digits, dots, hyphens and"
                  + " underscores, starting with a letter or digit.")
              .formatted(text, what));
    }
    return text;
  }

  /** Builds a {@link DeploymentRequest}. */
  public static final class Builder {
    private String name;
    private String owner = "modelberth";
    private @Nullable ModelInfo model;
    private @Nullable ArtifactFormat format;
    private @Nullable Artifact artifact;
    private @Nullable ArtifactStore store;
    private @Nullable String artifactLocation;
    private GenerationParams generation = GenerationParams.builder().build();
    private Map<String, String> labels = Map.of();
    private @Nullable SharedBase sharedBase;
    private List<Artifact> adapters = List.of();
    private Path workFolder = Path.of(".modelberth").toAbsolutePath();

    private Builder(String name) {
      this.name = name;
    }

    /** Names the deployment otherwise. */
    public Builder name(String name) {
      this.name = requireName("name", name);
      return this;
    }

    /** Asks a {@link SharingDeployer} for a server of adapters, with these to start with. */
    public Builder sharedBase(SharedBase sharedBase, List<Artifact> adapters) {
      this.sharedBase = sharedBase;
      this.adapters = List.copyOf(adapters);
      return this;
    }

    /** The installation's id. Deployers leave other owners' deployments alone. */
    public Builder owner(String owner) {
      this.owner = requireName("owner", owner);
      return this;
    }

    /** What is known of the model. Without it, the model is taken for a chat model. */
    public Builder model(@Nullable ModelInfo model) {
      this.model = model;
      return this;
    }

    /** For a plan: the format that the artifact will have. */
    public Builder format(ArtifactFormat format) {
      this.format = format;
      return this;
    }

    /** For a plan: the store and the location in it that the artifact will have. */
    public Builder plannedArtifact(String location, ArtifactStore store) {
      this.artifactLocation = location;
      this.store = store;
      return this;
    }

    /** The weights to serve and the store that holds them. Also sets the format. */
    public Builder artifact(Artifact artifact, ArtifactStore store) {
      this.artifact = artifact;
      return format(artifact.format()).plannedArtifact(artifact.location(), store);
    }

    /** The token budgets and the number of candidates to make room for. */
    public Builder generation(GenerationParams generation) {
      this.generation = generation;
      return this;
    }

    /** Free labels, for placement rules to read. */
    public Builder labels(Map<String, String> labels) {
      this.labels = Collections.unmodifiableMap(new TreeMap<>(labels));
      return this;
    }

    /** A folder on this machine for the deployer's files; {@code .modelberth} by default. */
    public Builder workFolder(Path workFolder) {
      this.workFolder = workFolder.toAbsolutePath().normalize();
      return this;
    }

    /** The request. */
    public DeploymentRequest build() {
      return new DeploymentRequest(copy());
    }

    private Builder copy() {
      Builder copy = new Builder(name);
      copy.owner = owner;
      copy.model = model;
      copy.format = format;
      copy.artifact = artifact;
      copy.store = store;
      copy.artifactLocation = artifactLocation;
      copy.generation = generation;
      copy.labels = labels;
      copy.sharedBase = sharedBase;
      copy.adapters = adapters;
      copy.workFolder = workFolder;
      return copy;
    }
  }
}
