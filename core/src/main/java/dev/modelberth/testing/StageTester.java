package dev.modelberth.testing;

import dev.modelberth.Modelberth;
import dev.modelberth.ModelberthBuilder;
import dev.modelberth.Pipeline;
import dev.modelberth.ResourceLeakException;
import dev.modelberth.Stages;
import dev.modelberth.pipeline.PlanContext;
import dev.modelberth.pipeline.Run;
import dev.modelberth.pipeline.RunEvent;
import dev.modelberth.pipeline.RunResult;
import dev.modelberth.pipeline.RunStatus;
import dev.modelberth.pipeline.Stage;
import dev.modelberth.pipeline.StageBuilder;
import dev.modelberth.pipeline.StageKey;
import dev.modelberth.pipeline.StageResult;
import dev.modelberth.source.ModelSource;
import dev.modelberth.submission.Submission;
import dev.modelberth.submission.SubmissionQuery;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Consumer;
import java.util.stream.Stream;

/**
 * Runs one stage on the real engine, over a SQLite database in a temporary folder.
 *
 * <pre>{@code
 * try (StageTester tester = StageTester.of(tone).given(Stages.ENDPOINT, endpoint)) {
 *   tester.crash(CrashPoint.afterCheckpoint(2));
 *   assertEquals(0.9, tester.run().get(TONE));
 * }
 * }</pre>
 *
 * <p>A crash is staged: the journal is left as a killed host leaves it, but the stage's {@code
 * finally} blocks do run. A tester has one run, and is for one thread.
 */
public final class StageTester implements AutoCloseable {
  private static final String GIVEN = "given";
  private static final String AFTER = "after-the-stage";
  private static final Duration POLL = Duration.ofMillis(5);

  private final Stage<?> stage;
  private final Path home;
  private final List<Consumer<PlanContext>> facts = new ArrayList<>();
  private final List<Stage<?>> earlier = new ArrayList<>();
  private final List<RunEvent> events = new CopyOnWriteArrayList<>();
  private Submission submission = Submission.of("test/model").build();

  private StageTester(Stage<?> stage) {
    this.stage = stage;
    try {
      this.home = Files.createTempDirectory("modelberth-test");
    } catch (IOException e) {
      throw new UncheckedIOException("Can't make a temporary folder: " + e, e);
    }
  }

  public static StageTester of(Stage<?> stage) {
    return new StageTester(stage);
  }

  /** Sets what was submitted. Its repository is read only as a folder, never from the Hub. */
  public StageTester submission(Submission submission) {
    this.submission = submission;
    return this;
  }

  /**
   * Gives the stage an earlier result, a fact, or a stand-in for an input such as {@link
   * Stages#CHAT}.
   */
  public <T> StageTester given(StageKey<T> key, T value) {
    if (key.codec().isPresent()) {
      earlier.add(Stage.named(GIVEN + "-" + earlier.size()).produces(key).run(context -> value));
    } else {
      facts.add(context -> context.publish(key, value));
    }
    return this;
  }

  /** Runs the stage to the end, or resumes it after a crash. The result lists this stage alone. */
  public RunResult run() {
    Tripwire never = new Tripwire(null);
    try (Modelberth berth = open(never)) {
      return new Own(submit(berth, never).await(), stage.name());
    }
  }

  /**
   * Runs or resumes the stage up to a point, and ends its host there with nothing cleaned up.
   *
   * @throws AssertionError if the run ends without reaching the point
   */
  public StageTester crash(CrashPoint point) {
    Tripwire wire = new Tripwire(point);
    try (Modelberth berth = open(wire)) {
      Run run = submit(berth, wire);
      while (!wire.isTripped()) {
        Optional<RunResult> ended = run.await(POLL);
        if (ended.isPresent()) {
          throw new AssertionError(
              "The stage never reached the point '" + point + "': " + ended.get());
        }
      }
    } finally {
      wire.hostClosed();
    }
    return this;
  }

  /**
   * Tears the submission down, which reclaims what the stage owns for the deployment. After a crash
   * it cancels the run instead, which reclaims everything.
   *
   * @throws ResourceLeakException if any resource could not be removed, now or during the run
   */
  public void teardown() {
    try (Modelberth berth = open(new Tripwire(null))) {
      berth
          .submissions()
          .list(SubmissionQuery.all())
          .forEach(stored -> berth.submissions().teardown(stored.id(), "the test is over"));
    }
  }

  /** Everything that listeners have heard of the stage, progress included, across crashes. */
  public List<RunEvent> events() {
    return events.stream().filter(event -> event.stage().equals(stage.name())).toList();
  }

  /** Deletes the temporary folder. It reclaims nothing: see {@link #teardown}. */
  @Override
  public void close() {
    try (Stream<Path> files = Files.walk(home)) {
      for (Path file : files.sorted(Comparator.reverseOrder()).toList()) {
        Files.delete(file);
      }
    } catch (IOException e) {
      throw new UncheckedIOException("Can't delete " + home + ": " + e, e);
    }
  }

  private Modelberth open(Tripwire wire) {
    ModelberthBuilder builder =
        Modelberth.builder()
            .home(home)
            .source(ModelSource.local())
            .listener(events::add)
            .stopGrace(Duration.ofSeconds(2));
    stage.options().limit().ifPresent(limit -> builder.limit(limit.name(), 1));
    return builder.pipeline(pipeline(wire)).open();
  }

  private Run submit(Modelberth berth, Tripwire wire) {
    return berth.submit(submission, pipeline(wire), "the one run");
  }

  private Pipeline pipeline(Tripwire wire) {
    Pipeline.Builder pipeline = Pipeline.builder("test");
    pipeline.stage(
        marker(GIVEN)
            .plan(context -> facts.forEach(fact -> fact.accept(context)))
            .run(context -> true));
    earlier.forEach(pipeline::stage);
    return pipeline
        .stage(wire.around(stage))
        .stage(
            marker(AFTER)
                .run(
                    context -> {
                      wire.pass(CrashPoint.Step.AFTER_RESULT);
                      return true;
                    }))
        .build();
  }

  private static StageBuilder<Boolean> marker(String name) {
    return Stage.named(name).produces(StageKey.of("modelberth.testing." + name, Boolean.class));
  }

  /** A result without the stages that the tester added. */
  private record Own(RunResult all, String stage) implements RunResult {
    @Override
    public String runId() {
      return all.runId();
    }

    @Override
    public String submissionId() {
      return all.submissionId();
    }

    @Override
    public String name() {
      return all.name();
    }

    @Override
    public RunStatus status() {
      return all.status();
    }

    @Override
    public String cause() {
      return all.cause();
    }

    @Override
    public Optional<Throwable> failure() {
      return all.failure();
    }

    @Override
    public List<StageResult> stages() {
      return all.stages().stream().filter(result -> result.name().equals(stage)).toList();
    }

    @Override
    public <T> Optional<T> find(StageKey<T> key) {
      return all.find(key);
    }

    @Override
    public String toString() {
      return all.toString();
    }
  }
}
