package dev.modelberth.testing;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.modelberth.pipeline.Lifetime;
import dev.modelberth.pipeline.Resource;
import dev.modelberth.pipeline.RunEvent;
import dev.modelberth.pipeline.RunResult;
import dev.modelberth.pipeline.Stage;
import dev.modelberth.pipeline.StageKey;
import dev.modelberth.pipeline.StageResult;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

class StageTesterTest {
  private static final StageKey<Integer> PAGES = StageKey.of("pages", Integer.class);
  private static final StageKey<String> PREFIX = StageKey.unstored("prefix");
  private static final StageKey<Integer> INDEXED = StageKey.of("indexed", Integer.class);

  private final Set<String> indexes = ConcurrentHashMap.newKeySet();
  private final List<Integer> written = new CopyOnWriteArrayList<>();
  private final Stage<Integer> index =
      Stage.named("index")
          .needs(PAGES, PREFIX)
          .produces(INDEXED)
          .reclaimer("index", resource -> indexes.remove(resource.name()))
          .validIf((result, values) -> !indexes.isEmpty())
          .run(
              context -> {
                String name = context.get(PREFIX) + context.submissionId();
                context.own(Resource.of("index", name), Lifetime.DEPLOYMENT);
                indexes.add(name);
                for (int page = context.checkpoints().size(); page < context.get(PAGES); page++) {
                  written.add(page);
                  context.checkpoint("page " + page);
                }
                return context.get(PAGES);
              });
  private final StageTester tester = StageTester.of(index).given(PAGES, 3).given(PREFIX, "idx-");

  @AfterEach
  void close() {
    tester.close();
  }

  @Test
  void runsAStageOnGivenInputsAndTearsItDown() {
    RunResult result = tester.run();

    assertThat(result.get(INDEXED)).isEqualTo(3);
    assertThat(result.stages()).extracting(StageResult::name).containsExactly("index");
    assertThat(indexes).containsExactly("idx-test-model_v1");
    tester.teardown();
    assertThat(indexes).isEmpty();
  }

  @Test
  void resumesFromTheLastCheckpointThatWasRecorded() {
    tester.crash(CrashPoint.afterCheckpoint(1)).crash(CrashPoint.beforeCheckpoint(1));

    assertThat(tester.run().get(INDEXED)).isEqualTo(3);
    assertThat(written).containsExactly(0, 1, 1, 2);
    assertThat(tester.events())
        .filteredOn(event -> event.type() == RunEvent.Type.STAGE_STARTED)
        .hasSize(3);
  }

  @Test
  void aCrashCleansNothingUpAndTeardownThenDoes() {
    tester.crash(CrashPoint.afterOwn(1));
    assertThat(indexes).isEmpty();
    tester.crash(CrashPoint.beforeResult());
    assertThat(indexes).hasSize(1);

    tester.teardown();

    assertThat(indexes).isEmpty();
  }

  @Test
  void aRecordedResultIsKeptWhileItIsValid() {
    tester.crash(CrashPoint.afterResult()).crash(CrashPoint.afterResult());
    assertThat(written).hasSize(3);
    indexes.clear();

    tester.run();

    assertThat(written).hasSize(6);
  }

  @Test
  void aPointThatIsNeverReachedFailsTheTest() {
    assertThatThrownBy(() -> tester.crash(CrashPoint.afterCheckpoint(4)))
        .isInstanceOf(AssertionError.class)
        .hasMessage(
            "The stage never reached the point 'after checkpoint 4': run test-model_v1.1 succeeded.");
  }
}
