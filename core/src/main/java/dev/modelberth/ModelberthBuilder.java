package dev.modelberth;

import static java.util.Objects.requireNonNull;

import dev.modelberth.arena.BradleyTerry;
import dev.modelberth.arena.RetirementPolicy;
import dev.modelberth.chat.Blend;
import dev.modelberth.chat.ModelChat;
import dev.modelberth.inference.Credentials;
import dev.modelberth.pipeline.Reclaimer;
import dev.modelberth.pipeline.RunListener;
import dev.modelberth.pipeline.StageOptions;
import dev.modelberth.registry.DatabaseException;
import dev.modelberth.registry.internal.Registry;
import dev.modelberth.route.RouteListener;
import dev.modelberth.score.RewardModel;
import dev.modelberth.source.ModelSource;
import dev.modelberth.submission.Submission;
import dev.modelberth.submission.SubmissionPolicy;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Clock;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.UnaryOperator;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;

/** Opens a {@link Modelberth}. Nothing that is passed in is ever closed by it. */
public final class ModelberthBuilder {
  Path home = Path.of(".modelberth");
  @Nullable DataSource dataSource;
  @Nullable ModelSource source;
  Clock clock = Clock.systemUTC();
  Credentials credentials = Credentials.environment();
  SubmissionPolicy policy = SubmissionPolicy.acceptAll();
  @Nullable BradleyTerry ratings;
  RetirementPolicy retirement = RetirementPolicy.standard();
  int minRankedBattles = 100;
  int workers = 4;
  Duration lease = Duration.ofSeconds(30);
  Duration stopGrace = Duration.ofSeconds(10);
  int maxCrashes = 5;
  final List<Pipeline> pipelines = new ArrayList<>();
  final List<RunListener> listeners = new ArrayList<>();
  final List<RouteListener> routeListeners = new ArrayList<>();
  final Map<String, Integer> limits = new HashMap<>();
  final Map<String, Reclaimer> reclaimers = new HashMap<>();
  final Map<String, RewardModel> rewardModels = new HashMap<>();
  UnaryOperator<ModelChat.Builder> chats = UnaryOperator.identity();
  UnaryOperator<Blend.Builder> blends = UnaryOperator.identity();

  ModelberthBuilder() {}

  /**
   * The folder for local servers' files, remembered hashes and, without a data source, the SQLite
   * database. Default: {@code .modelberth}.
   */
  public ModelberthBuilder home(Path home) {
    this.home = requireNonNull(home);
    return this;
  }

  /**
   * Keeps everything in the host's PostgreSQL, in tables named {@code mb_*}. It should be a pool.
   */
  public ModelberthBuilder dataSource(DataSource dataSource) {
    this.dataSource = requireNonNull(dataSource);
    return this;
  }

  /** Where models come from. By default a name is a folder if one exists, and else on the Hub. */
  public ModelberthBuilder source(ModelSource source) {
    this.source = requireNonNull(source);
    return this;
  }

  /** Registers a pipeline, so that this host can continue its runs and remove its resources. */
  public ModelberthBuilder pipeline(Pipeline pipeline) {
    pipelines.add(requireNonNull(pipeline));
    return this;
  }

  /** Adds a listener to every run on this host. */
  public ModelberthBuilder listener(RunListener listener) {
    listeners.add(requireNonNull(listener));
    return this;
  }

  /** Adds a listener to every reply that a route gives on this host. */
  public ModelberthBuilder routeListener(RouteListener listener) {
    routeListeners.add(requireNonNull(listener));
    return this;
  }

  public ModelberthBuilder policy(SubmissionPolicy policy) {
    this.policy = requireNonNull(policy);
    return this;
  }

  /**
   * How ratings are fitted; an anchor is a submission's id. By default, as the last stored fit was,
   * or else {@link BradleyTerry#standard}.
   */
  public ModelberthBuilder ratings(BradleyTerry method) {
    this.ratings = requireNonNull(method);
    return this;
  }

  /** What {@link Modelberth#maintain} retires. Default: {@link RetirementPolicy#standard}. */
  public ModelberthBuilder retirement(RetirementPolicy policy) {
    this.retirement = requireNonNull(policy);
    return this;
  }

  /** The battles that make a model eligible for the ranking. Default: 100. */
  public ModelberthBuilder minRankedBattles(int battles) {
    this.minRankedBattles = positive("minRankedBattles", battles);
    return this;
  }

  /** Finds the secrets that endpoints name. By default they are environment variables. */
  public ModelberthBuilder credentials(Credentials credentials) {
    this.credentials = requireNonNull(credentials);
    return this;
  }

  /**
   * Registers a reward model for submissions to {@linkplain Submission.Builder#rewardModel name}.
   * One named {@code default} takes the place of mean log-probability.
   */
  public ModelberthBuilder rewardModel(String name, RewardModel reward) {
    rewardModels.put(requireNonNull(name), requireNonNull(reward));
    return this;
  }

  /** Adjusts every model's chat: {@code chats(chat -> chat.deadline(Duration.ofSeconds(8)))}. */
  public ModelberthBuilder chats(UnaryOperator<ModelChat.Builder> change) {
    this.chats = requireNonNull(change);
    return this;
  }

  /** Adjusts every blend: {@code blends(blend -> blend.router(ours))}. */
  public ModelberthBuilder blends(UnaryOperator<Blend.Builder> change) {
    this.blends = requireNonNull(change);
    return this;
  }

  /** How many runs go on at once on this host. Default: 4. */
  public ModelberthBuilder workers(int workers) {
    this.workers = positive("workers", workers);
    return this;
  }

  /**
   * Sets how many places there are under a name that stages {@linkplain StageOptions#withLimit
   * use}, across all hosts. Give every host the same number.
   */
  public ModelberthBuilder limit(String name, int places) {
    limits.put(name, positive("The limit " + name, places));
    return this;
  }

  /** Removes resources of a kind whose pipeline is not registered, or no longer has a reclaimer. */
  public ModelberthBuilder reclaimer(String kind, Reclaimer reclaimer) {
    reclaimers.put(kind, requireNonNull(reclaimer));
    return this;
  }

  /**
   * How long a silent host keeps its runs. It renews them six times in that time, and hears of
   * cancellations when it does. From 100 ms to a day; default: 30 seconds.
   */
  public ModelberthBuilder lease(Duration lease) {
    this.lease = between("lease", lease, Duration.ofMillis(100));
    return this;
  }

  /**
   * How long an interrupted stage is waited for before it is reported as stuck. Default: 10
   * seconds.
   */
  public ModelberthBuilder stopGrace(Duration grace) {
    this.stopGrace = between("stopGrace", grace, Duration.ofMillis(10));
    return this;
  }

  /** Fails a run once this many hosts have died under it with no stage gained. Default: 5. */
  public ModelberthBuilder maxCrashes(int crashes) {
    this.maxCrashes = positive("maxCrashes", crashes);
    return this;
  }

  /** The clock for everything recorded. Leases go by the database's clock. */
  public ModelberthBuilder clock(Clock clock) {
    this.clock = requireNonNull(clock);
    return this;
  }

  /**
   * Opens the database, creating or migrating its tables. No stored run is continued until {@link
   * Modelberth#resume} or {@link Modelberth#maintain} is called.
   *
   * @throws DatabaseException if it is unreachable, damaged or from a newer release
   */
  public Modelberth open() {
    return new Modelberth(this);
  }

  /** Local servers are known by their folder, which must have one name however it is reached. */
  static Path realPath(Path path) {
    Path absolute = path.toAbsolutePath().normalize();
    Path parent = absolute.getParent();
    try {
      return absolute.toRealPath();
    } catch (IOException notThereYet) {
      return parent == null ? absolute : realPath(parent).resolve(parent.relativize(absolute));
    }
  }

  Registry openRegistry() {
    if (dataSource != null) {
      return Registry.open(dataSource, clock);
    }
    try {
      return Registry.open(Files.createDirectories(realPath(home)).resolve("modelberth.db"), clock);
    } catch (IOException e) {
      throw new IllegalArgumentException("Can't use " + home + " as the home folder: " + e, e);
    }
  }

  private static int positive(String name, int value) {
    if (value < 1) {
      throw new IllegalArgumentException(name + " must be at least 1, not " + value + ".");
    }
    return value;
  }

  private static Duration between(String name, Duration value, Duration least) {
    if (value.compareTo(least) < 0 || value.compareTo(Duration.ofDays(1)) > 0) {
      throw new IllegalArgumentException(
          "%s must be from %d ms to a day, not %s.".formatted(name, least.toMillis(), value));
    }
    return value;
  }
}
