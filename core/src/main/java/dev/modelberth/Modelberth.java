package dev.modelberth;

import dev.modelberth.chat.Chat;
import dev.modelberth.chat.ChatCatalog;
import dev.modelberth.deploy.LlamaCpp;
import dev.modelberth.internal.lifecycle.Admission;
import dev.modelberth.internal.lifecycle.ArtifactSweep;
import dev.modelberth.internal.lifecycle.BlendStatus;
import dev.modelberth.internal.lifecycle.HealthCheck;
import dev.modelberth.internal.lifecycle.Maintenance;
import dev.modelberth.internal.lifecycle.MaintenancePass;
import dev.modelberth.internal.lifecycle.OrphanSweep;
import dev.modelberth.internal.lifecycle.RatingFit;
import dev.modelberth.internal.lifecycle.Releases;
import dev.modelberth.internal.lifecycle.Retirement;
import dev.modelberth.internal.serving.Chats;
import dev.modelberth.internal.serving.Classifiers;
import dev.modelberth.internal.serving.HostBoundResources;
import dev.modelberth.internal.serving.HostRoutes;
import dev.modelberth.internal.serving.PinnedModels;
import dev.modelberth.internal.serving.Presence;
import dev.modelberth.internal.serving.RewardModels;
import dev.modelberth.internal.serving.StageInputs;
import dev.modelberth.internal.serving.Traffic;
import dev.modelberth.internal.sharing.SharedServers;
import dev.modelberth.internal.stages.DeploymentReclaimer;
import dev.modelberth.pipeline.Installation;
import dev.modelberth.pipeline.PipelineChangedException;
import dev.modelberth.pipeline.Plan;
import dev.modelberth.pipeline.Reclaimer;
import dev.modelberth.pipeline.Run;
import dev.modelberth.pipeline.internal.Engine;
import dev.modelberth.pipeline.internal.EngineConfig;
import dev.modelberth.pipeline.internal.Planner;
import dev.modelberth.pipeline.internal.RunIds;
import dev.modelberth.pipeline.internal.RunState;
import dev.modelberth.pipeline.internal.Workflows;
import dev.modelberth.registry.internal.JdbcJournal;
import dev.modelberth.registry.internal.Registry;
import dev.modelberth.registry.internal.SubmissionStore;
import dev.modelberth.route.Routes;
import dev.modelberth.score.Classifier;
import dev.modelberth.source.ModelSource;
import dev.modelberth.submission.Submission;
import dev.modelberth.submission.SubmissionRefusedException;
import dev.modelberth.submission.UnknownSubmissionException;
import dev.modelberth.submission.WrongStatusException;
import java.nio.file.Path;
import java.time.Clock;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.Stream;

/**
 * Runs pipelines on submissions, and keeps what they leave. Thread-safe: a host opens one and
 * shares it. Any number of hosts can share one database.
 *
 * <p>Its promise: a stage runs at least once, its result is recorded once, and every resource that
 * it created is in use, removed or reported.
 */
public final class Modelberth implements AutoCloseable {
  private final Workflows workflows;
  private final Registry registry;
  private final PinnedModels models;
  private final Classifiers classifiers;
  private final Presence presence;
  private final Chats chats;
  private final Traffic traffic;
  private final HostRoutes routes;
  private final HostBoundResources hostBound;
  private final SharedServers shared;
  private final StageInputs inputs;
  private final Engine engine;
  private final Admission admission;
  private final Releases releases;
  private final Maintenance maintenance;
  private final Arena arena;
  private final Records records;
  private final Operations operations;
  private final AtomicBoolean closed = new AtomicBoolean();

  /** Wires the parts together. None of them keeps the builder. */
  Modelberth(ModelberthBuilder settings) {
    Clock clock = settings.clock;
    workflows = new Workflows(settings.limits.keySet());
    settings.pipelines.forEach(pipeline -> workflows.register(pipeline.workflow()));
    registry = settings.openRegistry();
    SubmissionStore submissions = registry.submissions();
    JdbcJournal journal = registry.journal();
    Path home = ModelberthBuilder.realPath(settings.home);
    Installation installation = new Installation(registry.installation(), home);

    ModelSource source =
        settings.source != null ? settings.source : ModelSource.localOrHub(home.resolve("cache"));
    models = new PinnedModels(source, settings.source == null, registry.facts());
    classifiers = new Classifiers(submissions, registry.facts(), settings.credentials);
    RewardModels rewards = new RewardModels(settings.rewardModels, classifiers);
    Chats.Options options =
        new Chats.Options(settings.credentials, settings.chats, settings.blends);
    presence = new Presence(registry.hosts(), settings.lease);
    chats = new Chats(submissions, classifiers, models, rewards, options, presence);
    traffic = Traffic.start(registry, chats, presence, settings.routeListeners);
    routes = new HostRoutes(registry.routes(), chats, presence, "host", Optional.empty());
    hostBound = new HostBoundResources(journal, submissions);
    shared =
        new SharedServers(
            registry.servers(),
            registry.facts(),
            workflows,
            settings.credentials,
            traffic::drainAll);
    inputs =
        new StageInputs(
            installation, submissions, models, chats, classifiers, hostBound, routes, shared);

    // Any host can remove a local server, whichever pipeline started it.
    Map<String, Reclaimer> reclaimers = DeploymentReclaimer.byKind(List.of(LlamaCpp.local()));
    reclaimers.put(HostRoutes.HOLD, routes::reclaim);
    reclaimers.putAll(shared.reclaimers());
    reclaimers.putAll(settings.reclaimers);
    engine =
        Engine.start(
            new EngineConfig(
                journal,
                clock,
                inputs::forRun,
                workflows::find,
                reclaimers,
                traffic::drain,
                Stream.concat(settings.listeners.stream(), Stream.of(shared)).toList(),
                settings.workers,
                Map.copyOf(settings.limits),
                settings.lease,
                settings.stopGrace,
                settings.maxCrashes));

    admission = new Admission(settings.policy, submissions, rewards, classifiers);
    BlendStatus blends = new BlendStatus(submissions, registry.lifecycle());
    releases =
        new Releases(admission, submissions, journal, workflows, engine, chats, blends, shared);
    RatingFit.Rules rules =
        new RatingFit.Rules(settings.ratings, settings.retirement, settings.minRankedBattles);
    maintenance =
        new Maintenance(
            engine,
            journal,
            registry.battles(),
            chats,
            new HealthCheck(releases, registry.facts(), registry.lifecycle(), shared, clock),
            blends,
            shared,
            new Retirement(
                rules,
                registry.ratings(),
                submissions,
                registry.lifecycle(),
                releases,
                new AtomicReference<>("")),
            new OrphanSweep(installation, journal, workflows, shared, reclaimers),
            new ArtifactSweep(registry.lifecycle(), registry.facts(), workflows, shared),
            clock);
    arena = new Arena(registry.battles(), registry.ratings(), rules, chats, classifiers, clock);
    records = new Records(registry, clock, settings.minRankedBattles);
    operations = new Operations(journal, engine, clock);
  }

  /** Opens one with the defaults, on a SQLite database in that folder. */
  public static Modelberth open(Path home) {
    return builder().home(home).open();
  }

  public static ModelberthBuilder builder() {
    return new ModelberthBuilder();
  }

  /**
   * Says what a run would do. It reads no weights and stores nothing.
   *
   * @throws RuntimeException the first refusal, by the policy or by a stage
   */
  public Plan plan(Submission submission, Pipeline pipeline) {
    admission.admitModel(submission, "", "");
    return Planner.plan(pipeline.workflow(), inputs.forPlan(submission));
  }

  /**
   * Stores a new version of the submission, registers the pipeline, and starts a run in the
   * background. Once this returns, the run survives a crash.
   *
   * @throws SubmissionRefusedException if the policy refuses it
   */
  public Run submit(Submission submission, Pipeline pipeline) {
    return submit(submission, pipeline, UUID.randomUUID().toString());
  }

  /**
   * As {@link #submit(Submission, Pipeline)}, but a key that any host has seen before gives that
   * submission's first run, and stores nothing.
   *
   * @param idempotencyKey up to 200 characters
   * @throws SubmissionRefusedException also if the key was used for a different submission
   */
  public Run submit(Submission submission, Pipeline pipeline, String idempotencyKey) {
    if (idempotencyKey.isEmpty() || idempotencyKey.length() > 200) {
      throw new IllegalArgumentException(
          "An idempotency key has 1 to 200 characters, not " + idempotencyKey.length() + ".");
    }
    return releases.submit(submission, pipeline.workflow(), idempotencyKey, "submitted");
  }

  /**
   * Stores a new version of a {@linkplain Submission#blend blend}, and returns its id. It needs no
   * pipeline, and is deployed at once.
   *
   * @throws SubmissionRefusedException if the policy refuses it, or a member is not a deployed
   *     model
   */
  public String submitBlend(Submission blend) {
    return admission.addBlend(blend);
  }

  /** Registers a pipeline, in place of any of that name. Runs that are under way keep theirs. */
  public void register(Pipeline pipeline) {
    workflows.register(pipeline.workflow());
  }

  /**
   * Finds a run, from any host, to wait for or cancel.
   *
   * @param id a run's id, or a submission's for its newest run that is not a follow-up
   */
  public Run run(String id) {
    return engine.watch(state(id).id());
  }

  /**
   * Continues a run with the registered pipeline. Finished stages that are still valid are not
   * repeated. If a live host holds the run, awaiting it follows that host, and takes over should
   * its lease run out. For a run that has ended, its open follow-ups are continued.
   *
   * @param id as for {@link #run}
   * @throws PipelineChangedException if the pipeline is not registered, or differs from the one
   *     that the run began with
   */
  public Run resume(String id) {
    RunState run = state(id);
    registry.journal().followUps(run.id()).forEach(engine::resume);
    return engine.resume(run);
  }

  /**
   * Returns the chat of a route or a deployed submission. Keep it: it stays valid across releases
   * and redeploys, and its replies read no database. A blend's has the members that are deployed
   * now.
   *
   * @throws UnknownSubmissionException if neither has that name
   * @throws WrongStatusException if the submission is not deployed
   */
  public Chat chat(String name) {
    return traffic.route(name).orElseGet(() -> chats.of(name));
  }

  /**
   * The chats of all routes, blends and deployed models, as an {@code OpenAiHandler} serves them.
   */
  public ChatCatalog catalog() {
    return traffic;
  }

  /** Finds routes, and moves them. */
  public Routes routes() {
    return routes;
  }

  /**
   * Opens a client for a deployed {@code …ForSequenceClassification} model. The caller closes it.
   *
   * @throws WrongStatusException if the submission is not deployed
   */
  public Classifier classifier(String submissionId) {
    return classifiers.open(submissionId);
  }

  /** Finds submissions, and changes their status. */
  public Submissions submissions() {
    return new Submissions(registry, engine, releases, "host");
  }

  /** Holds battles, takes votes and shows the ratings. */
  public Arena arena() {
    return arena;
  }

  /** Imports and exports submissions as records. */
  public Records records() {
    return records;
  }

  /** Shows what needs a person's attention. */
  public Operations operations() {
    return operations;
  }

  /**
   * Makes one pass, for the host to schedule: it takes over abandoned runs, finishes clean-ups,
   * refits the ratings, applies the retirement policy and removes orphans. The runs go on in the
   * background. Hosts may call it at the same time.
   */
  public MaintenanceReport maintain() {
    return runMaintenance(false);
  }

  /** Says what {@link #maintain} would do now, and changes nothing. */
  public MaintenanceReport previewMaintenance() {
    return runMaintenance(true);
  }

  /**
   * Interrupts the runs on this host and releases them, to be resumed by any host. Local servers
   * that it started end, unless they are detached.
   */
  @Override
  public void close() {
    if (closed.compareAndSet(false, true)) {
      registry.database().stopRetrying();
      try (registry;
          models;
          chats;
          presence) {
        try {
          engine.close();
        } finally {
          hostBound.stopAll(engine::cleanUp);
        }
      }
    }
  }

  private MaintenanceReport runMaintenance(boolean preview) {
    List<MaintenanceReport.Action> actions = new ArrayList<>();
    maintenance.run(
        new MaintenancePass(
            preview,
            (kind, subject, detail) ->
                actions.add(
                    new MaintenanceReport.Action(
                        MaintenanceReport.Kind.valueOf(kind.name()), subject, detail))));
    return new MaintenanceReport(actions);
  }

  private RunState state(String id) {
    String submissionId = RunIds.submissionOf(id);
    List<RunState> runs = registry.journal().runsOf(submissionId);
    if (runs.isEmpty() && registry.submissions().find(submissionId).isEmpty()) {
      throw new UnknownSubmissionException(id);
    }
    return runs.stream()
        .filter(run -> id.equals(submissionId) ? run.parentId().isEmpty() : run.id().equals(id))
        .reduce((older, newer) -> newer)
        .orElseThrow(() -> new IllegalArgumentException("There is no run " + id + "."));
  }
}
