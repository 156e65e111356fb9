package dev.modelberth.submission;

import static java.util.Objects.requireNonNull;

import dev.modelberth.format.PromptFormatter;
import dev.modelberth.inference.GenerationParams;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A model as its developer wants it served, or a blend of such models. Immutable. */
public final class Submission {
  /** The reward model that scores a candidate by its mean log-probability. */
  public static final String DEFAULT_REWARD_MODEL = "default";

  private static final int MAX_TEXT_CHARS = 500;
  private static final int MAX_LABELS = 100;

  private final String repository;
  private final @Nullable String revision;
  private final @Nullable String base;
  private final String developer;
  private final @Nullable String displayName;
  private final @Nullable PromptFormatter formatter;
  private final GenerationParams generation;
  private final String rewardModel;
  private final SortedMap<String, String> labels;
  private final SortedMap<String, Double> members;

  private Submission(Builder builder) {
    repository = builder.repository;
    revision = builder.revision;
    base = builder.base;
    developer = builder.developer;
    displayName = builder.displayName;
    formatter = builder.formatter;
    generation = builder.generation;
    rewardModel = builder.rewardModel;
    labels = Collections.unmodifiableSortedMap(new TreeMap<>(builder.labels));
    members = Collections.unmodifiableSortedMap(new TreeMap<>(builder.members));
  }

  /**
   * Starts a submission with the default generation parameters, and no formatter {@linkplain
   * #namesFormatter named}.
   *
   * @param repository a name that the host's model source knows: by default a Hub repository or a
   *     folder
   */
  public static Builder of(String repository) {
    return new Builder(repository);
  }

  /**
   * Starts a blend of other submissions. Each member keeps its own formatter, parameters and reward
   * model, so a blend's are not used.
   *
   * @param name what its ids are made from, in place of a repository
   * @param weights each member's share of the replies, by its id. They need not add up to anything
   */
  public static Builder blend(String name, Map<String, Double> weights) {
    if (weights.isEmpty()) {
      throw new IllegalArgumentException("The blend " + name + " needs at least one member.");
    }
    Builder builder = new Builder(name);
    weights.forEach(
        (id, weight) -> {
          if (!(weight > 0) || weight.isInfinite()) {
            throw new IllegalArgumentException(
                "The weight of " + id + " must be a positive number, but is " + weight + ".");
          }
          builder.members.put(id, weight);
        });
    return builder;
  }

  /** The model's repository, or the blend's name. */
  public String repository() {
    return repository;
  }

  /** The branch, tag or commit that was asked for. */
  public Optional<String> revision() {
    return Optional.ofNullable(revision);
  }

  /** The base that was given for an adapter, in place of the one that its config names. */
  public Optional<String> base() {
    return Optional.ofNullable(base);
  }

  /** Who submitted it, or an empty string. */
  public String developer() {
    return developer;
  }

  public Optional<String> displayName() {
    return Optional.ofNullable(displayName);
  }

  /** The one that was named or settled on, and until then ChatML. */
  public PromptFormatter formatter() {
    return formatter != null ? formatter : PromptFormatter.chatMl();
  }

  /**
   * False while the formatter is left open. The first run that reads the model then settles it: the
   * model's own template if it has one that is not ChatML, and else ChatML. It makes no difference
   * to {@link #equals}.
   */
  public boolean namesFormatter() {
    return formatter != null;
  }

  public GenerationParams generation() {
    return generation;
  }

  /**
   * Where a reply ends: the generation parameters' stop words, and the formatter's. The model's own
   * template does without the default newline.
   */
  public List<String> stopWords() {
    boolean none = formatter().usesModelTemplate() && !generation.namesStopWords();
    return Stream.concat(
            none ? Stream.empty() : generation.stopWords().stream(),
            formatter().stopWords().stream())
        .distinct()
        .toList();
  }

  /** The name of the reward model that picks the best candidate. */
  public String rewardModel() {
    return rewardModel;
  }

  public boolean isBlend() {
    return !members.isEmpty();
  }

  /** The weight of each member of a blend, in the order of their ids. Empty for a model. */
  public Map<String, Double> members() {
    return members;
  }

  /** Free labels to query by, in the order of their names. */
  public Map<String, String> labels() {
    return labels;
  }

  public Builder toBuilder() {
    Builder builder = new Builder(repository);
    builder.revision = revision;
    builder.base = base;
    builder.developer = developer;
    builder.displayName = displayName;
    builder.formatter = formatter;
    builder.generation = generation;
    builder.rewardModel = rewardModel;
    builder.labels.putAll(labels);
    builder.members.putAll(members);
    return builder;
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof Submission that && fields().equals(that.fields());
  }

  @Override
  public int hashCode() {
    return fields().hashCode();
  }

  @Override
  public String toString() {
    return revision == null ? repository : repository + "@" + revision;
  }

  private List<?> fields() {
    return List.of(
        repository,
        revision(),
        base(),
        developer,
        displayName(),
        formatter(),
        generation,
        rewardModel,
        labels,
        members);
  }

  /** Builds a {@link Submission}. Each text is one line of up to 500 characters. */
  public static final class Builder {
    private String repository;
    private @Nullable String revision;
    private @Nullable String base;
    private String developer = "";
    private @Nullable String displayName;
    private @Nullable PromptFormatter formatter;
    private GenerationParams generation = GenerationParams.defaults();
    private String rewardModel = DEFAULT_REWARD_MODEL;
    private final Map<String, String> labels = new HashMap<>();
    private final Map<String, Double> members = new HashMap<>();

    private Builder(String repository) {
      this.repository = filled("repository", repository);
    }

    public Builder repository(String repository) {
      this.repository = filled("repository", repository);
      return this;
    }

    /** A branch, tag or commit. Whichever it is, the run pins the commit that it first finds. */
    public Builder revision(String revision) {
      this.revision = filled("revision", revision);
      return this;
    }

    /**
     * For an adapter, the repository or folder to merge it into, where its config names none that
     * can be found. The run pins it as it does the adapter.
     */
    public Builder base(String base) {
      this.base = filled("base", base);
      return this;
    }

    public Builder developer(String developer) {
      this.developer = line("developer", developer);
      return this;
    }

    public Builder displayName(String displayName) {
      this.displayName = filled("display name", displayName);
      return this;
    }

    public Builder formatter(PromptFormatter formatter) {
      this.formatter = requireNonNull(formatter);
      return this;
    }

    public Builder generation(GenerationParams generation) {
      this.generation = requireNonNull(generation);
      return this;
    }

    /** Changes the parameters: {@code generation(g -> g.bestOf(4))}. */
    public Builder generation(UnaryOperator<GenerationParams.Builder> change) {
      return generation(change.apply(generation.toBuilder()).build());
    }

    /**
     * A name that the host registered, or the id of a classifier's submission, whose formatter and
     * input budget then apply. Default: {@link #DEFAULT_REWARD_MODEL}.
     */
    public Builder rewardModel(String name) {
      this.rewardModel = filled("reward model", name);
      return this;
    }

    /** Sets one of up to 100 labels. */
    public Builder label(String name, String value) {
      if (labels.size() == MAX_LABELS && !labels.containsKey(name)) {
        throw new IllegalArgumentException("A submission has at most " + MAX_LABELS + " labels.");
      }
      labels.put(filled("label name", name), line("label " + name, value));
      return this;
    }

    public Submission build() {
      return new Submission(this);
    }

    private static String filled(String field, String text) {
      if (text.isBlank()) {
        throw new IllegalArgumentException("A submission's " + field + " can't be blank.");
      }
      return line(field, text);
    }

    private static String line(String field, String text) {
      if (text.length() > MAX_TEXT_CHARS || text.chars().anyMatch(Character::isISOControl)) {
        throw new IllegalArgumentException(
            "A submission's %s must be one line of up to %d characters, with no control character."
                .formatted(field, MAX_TEXT_CHARS));
      }
      return text;
    }
  }
}
