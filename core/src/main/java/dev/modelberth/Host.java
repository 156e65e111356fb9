package dev.modelberth;

import dev.modelberth.deploy.LlamaCpp;
import dev.modelberth.inference.Credentials;
import dev.modelberth.pipeline.Installation;
import dev.modelberth.pipeline.Plan;
import dev.modelberth.pipeline.Reclaimer;
import dev.modelberth.pipeline.Run;
import dev.modelberth.pipeline.internal.Engine;
import dev.modelberth.pipeline.internal.Environment;
import dev.modelberth.pipeline.internal.Inputs;
import dev.modelberth.pipeline.internal.Planner;
import dev.modelberth.pipeline.internal.RunIds;
import dev.modelberth.pipeline.internal.RunState;
import dev.modelberth.pipeline.internal.Shape;
import dev.modelberth.pipeline.internal.Workflow;
import dev.modelberth.registry.internal.Registry;
import dev.modelberth.registry.internal.SubmissionStore;
import dev.modelberth.source.ModelSource;
import dev.modelberth.submission.Submission;
import dev.modelberth.submission.SubmissionPolicy;
import dev.modelberth.submission.SubmissionRefusedException;
import dev.modelberth.submission.internal.SubmissionIds;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Clock;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.Stream;

/** The parts of one open {@link Modelberth}, wired together. */
final class Host implements AutoCloseable {
  private final ModelberthBuilder settings;
  private final Registry registry;
  private final Installation installation;
  private final Map<String, Pipeline> pipelines = new ConcurrentHashMap<>();
  private final Map<String, Reclaimer> reclaimers = new HashMap<>();
  private final Sources sources;
  private final Tenants tenants;
  private final Chats chats = new Chats(this);
  private final Engine engine;
  private final AtomicBoolean closed = new AtomicBoolean();

  /** The settings must be a copy that nobody else holds. */
  Host(ModelberthBuilder settings) {
    this.settings = settings;
    settings.pipelines.forEach(this::register);
    Path home = realPath(settings.home);
    registry =
        settings.dataSource != null
            ? Registry.open(settings.dataSource, settings.clock)
            : Registry.open(databaseIn(home), settings.clock);
    installation = new Installation(registry.installation(), home);
    sources =
        new Sources(
            settings.source != null
                ? settings.source
                : ModelSource.localOrHub(home.resolve("cache")),
            settings.source == null,
            registry.facts());
    tenants = new Tenants(this);
    // Any host can remove a local server, whichever pipeline started it.
    reclaimers.putAll(DeploymentReclaimer.byKind(List.of(LlamaCpp.local())));
    reclaimers.putAll(settings.reclaimers);
    engine =
        Engine.start(
            new Environment(
                registry.journal(),
                settings.clock,
                this::inputs,
                name -> pipeline(name).map(Pipeline::workflow),
                Map.copyOf(reclaimers),
                List.copyOf(settings.listeners),
                settings.workers,
                Map.copyOf(settings.limits),
                settings.lease,
                settings.stopGrace,
                settings.maxCrashes));
  }

  /** Local servers are known by their folder, which must have one name however it is reached. */
  private static Path realPath(Path path) {
    Path absolute = path.toAbsolutePath().normalize();
    Path parent = absolute.getParent();
    try {
      return absolute.toRealPath();
    } catch (IOException notThereYet) {
      return parent == null ? absolute : realPath(parent).resolve(parent.relativize(absolute));
    }
  }

  private static Path databaseIn(Path home) {
    try {
      return Files.createDirectories(home).resolve("modelberth.db");
    } catch (IOException e) {
      throw new IllegalArgumentException("Can't use " + home + " as the home folder: " + e, e);
    }
  }

  ModelberthBuilder settings() {
    return settings;
  }

  Registry registry() {
    return registry;
  }

  Installation installation() {
    return installation;
  }

  Clock clock() {
    return settings.clock;
  }

  Credentials credentials() {
    return settings.credentials;
  }

  Sources sources() {
    return sources;
  }

  Tenants tenants() {
    return tenants;
  }

  Chats chats() {
    return chats;
  }

  Engine engine() {
    return engine;
  }

  void register(Pipeline pipeline) {
    Workflow workflow = pipeline.workflow();
    Stream.concat(Stream.of(workflow), workflow.followUps().stream().map(Workflow.Branch::workflow))
        .flatMap(part -> part.steps().stream())
        .forEach(
            step ->
                step.options()
                    .limit()
                    .filter(limit -> !settings.limits.containsKey(limit.name()))
                    .ifPresent(
                        limit -> {
                          throw new IllegalArgumentException(
                              "Stage %s of pipeline %s runs under the limit %s, which this host lacks. Set it with limit(\"%s\", n)."
                                  .formatted(
                                      step.name(), pipeline.name(), limit.name(), limit.name()));
                        }));
    pipelines.put(pipeline.name(), pipeline);
  }

  Optional<Pipeline> pipeline(String name) {
    return Optional.ofNullable(pipelines.get(name));
  }

  Collection<Pipeline> pipelines() {
    return List.copyOf(pipelines.values());
  }

  /** Every reclaimer that this host knows, with its kind. */
  List<Map.Entry<String, Reclaimer>> reclaimers() {
    return Stream.concat(
            pipelines().stream().flatMap(pipeline -> pipeline.workflow().reclaimers().stream()),
            reclaimers.entrySet().stream())
        .distinct()
        .toList();
  }

  /** Asks the policy, and returns what to store. */
  SubmissionStore.Draft admit(Submission submission, String idempotencyKey, String reason) {
    SubmissionPolicy.Decision decision = settings.policy.review(submission);
    if (decision.kind() == SubmissionPolicy.Decision.Kind.REFUSE) {
      throw new SubmissionRefusedException(submission, decision.reason());
    }
    return new SubmissionStore.Draft(
        submission, idempotencyKey, decision.reason(), reason, List.of());
  }

  Run submit(Submission submission, Pipeline pipeline, String idempotencyKey, String reason) {
    chats.check(submission);
    register(pipeline);
    String id =
        registry.submissions().add(admit(submission, idempotencyKey, reason), pipeline.workflow());
    RunState first = registry.journal().find(RunIds.of(id, 1)).orElseThrow();
    // A repeated key can bring back a run that has ended, or that another pipeline began.
    boolean ours =
        !first.ended()
            && first.pipeline().equals(pipeline.name())
            && Shape.difference(first, pipeline.workflow()).isEmpty();
    return ours ? engine.run(first.id(), pipeline.workflow()) : engine.watch(first.id());
  }

  Plan plan(Submission submission, Pipeline pipeline) {
    chats.check(submission);
    admit(submission, "", "");
    String id = SubmissionIds.of(SubmissionIds.nameOf(submission.repository()), 1);
    return Planner.plan(
        pipeline.workflow(),
        commonInputs(id)
            .provide(Stages.SUBMISSION, values -> submission)
            .provide(Stages.SOURCE, values -> sources.latest(submission))
            .provide(Stages.TOKENIZER, values -> sources.tokenizer(values.get(Stages.SOURCE))));
  }

  private Inputs inputs(String id) {
    return commonInputs(id)
        .provide(Stages.SUBMISSION, values -> registry.submissions().get(id).submission())
        .provide(Stages.SOURCE, values -> sources.pinned(id, values.get(Stages.SUBMISSION)))
        .provide(Stages.TOKENIZER, values -> sources.tokenizer(id, () -> values.get(Stages.SOURCE)))
        .provide(
            Stages.CHAT,
            values ->
                chats.at(
                    id,
                    values.get(Stages.SUBMISSION),
                    values.get(Stages.ENDPOINT),
                    values.get(Stages.TOKENIZER)));
  }

  private Inputs commonInputs(String id) {
    return new Inputs(id, installation).provide(Stages.HOST, values -> this);
  }

  @Override
  public void close() {
    if (closed.compareAndSet(false, true)) {
      registry.database().stopRetrying();
      try (registry;
          sources;
          chats;
          tenants) {
        engine.close();
      }
    }
  }
}
