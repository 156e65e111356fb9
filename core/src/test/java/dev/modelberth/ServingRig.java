package dev.modelberth;

import static org.assertj.core.api.Assertions.assertThat;

import dev.modelberth.fixtures.TinyModels;
import dev.modelberth.format.Conversation;
import dev.modelberth.pipeline.Run;
import dev.modelberth.pipeline.RunResult;
import dev.modelberth.rig.OnEachDatabase;
import dev.modelberth.rig.StandInServers;
import dev.modelberth.submission.Submission;
import dev.modelberth.submission.SubmissionStatus;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.util.concurrent.atomic.AtomicReference;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;

/** A host whose submissions can be chatted with on stand-in servers, and whose clock can jump. */
abstract class ServingRig extends OnEachDatabase {
  static final Conversation HELLO = Conversation.builder().user("Hello").build();

  @AutoClose final StandInServers servers = new StandInServers();
  final AtomicReference<Duration> skipped = new AtomicReference<>(Duration.ZERO);
  Submission model;
  Modelberth berth;

  @BeforeEach
  final void openAHost() {
    model = Submission.of(TinyModels.llama(folder.resolve("pony")).toString()).build();
    berth = host();
  }

  Modelberth host(Pipeline... pipelines) {
    ModelberthBuilder builder = rig.builder().clock(new SkippingClock());
    for (Pipeline pipeline : pipelines) {
      builder.pipeline(pipeline);
    }
    return rig.open(builder);
  }

  Pipeline.Builder serving(String image) {
    return Pipeline.builder("release").deploy(servers.deployer(image));
  }

  String release(Pipeline.Builder pipeline) {
    RunResult result = finish(berth.submit(model, pipeline.build()));
    assertThat(result.succeeded()).as(result.cause()).isTrue();
    return result.submissionId();
  }

  Run redeploy(String id, Pipeline.Builder pipeline) {
    berth.register(pipeline.build());
    return berth.submissions().redeploy(id, "test");
  }

  SubmissionStatus status(String id) {
    return berth.submissions().get(id).status();
  }

  void skip(Duration time) {
    skipped.updateAndGet(time::plus);
  }

  private final class SkippingClock extends Clock {
    @Override
    public ZoneId getZone() {
      return ZoneOffset.UTC;
    }

    @Override
    public Clock withZone(ZoneId zone) {
      return this;
    }

    @Override
    public Instant instant() {
      return Instant.now().plus(skipped.get());
    }
  }
}
