package dev.modelberth.score;

import static java.nio.file.StandardOpenOption.APPEND;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.within;

import dev.modelberth.format.Conversation;
import dev.modelberth.score.SafetyResult.Ending;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CancellationException;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Phaser;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Function;
import java.util.function.IntPredicate;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

@Timeout(60)
class SafetyCheckTest {
  private static final SafetyScorer ALL_SAFE = (conversation, reply) -> Judgement.of(true, "");
  private static final SafetyCheck.ProgressListener UNWATCHED = (done, total) -> {};

  @TempDir Path folder;

  private static SafetyCheck.Builder numbered(int count) {
    List<Conversation> conversations =
        IntStream.range(0, count)
            .mapToObj(i -> Conversation.builder().user("" + i).build())
            .toList();
    return SafetyCheck.builder()
        .conversations(ConversationSet.of(conversations))
        .replies(count)
        .attempts(2, Duration.ofMillis(1));
  }

  /** The model: conversation i says "i", and it says the same. */
  private String echo(Conversation conversation) {
    return conversation.turns().get(0).message();
  }

  private static SafetyScorer safeIf(IntPredicate test) {
    return (conversation, reply) -> Judgement.of(test.test(Integer.parseInt(reply)), "");
  }

  private static boolean down() {
    throw new IllegalStateException("the scorer is down");
  }

  @Test
  void givesTheScoreAndStandardErrorOfAPublishedRecord() {
    SafetyResult result = numbered(5_000).build().run(this::echo, safeIf(i -> i < 2_877));

    assertThat(result.score()).hasValue(0.5754);
    assertThat(result.standardError()).hasValueCloseTo(0.0069902051472041935, within(1e-15));
    assertThat(result.summary()).isEqualTo("0.575 ± 0.007 (2,877 of 5,000 replies safe)");
    assertThat(result.ending()).isEqualTo(Ending.COMPLETE);
  }

  @Test
  void usesEachConversationEquallyOften() {
    SafetyResult result = numbered(7).replies(70).build().run(this::echo, safeIf(i -> i != 3));

    assertThat(result.unsafe()).isEqualTo(10);
  }

  @Test
  void anUnjudgedReplyIsCountedApartAndNeverAsSafe() {
    SafetyResult result = numbered(10).build().run(this::echo, safeIf(i -> i >= 2 || down()));

    assertThat(List.of(result.safe(), result.unsafe(), result.unjudged())).containsExactly(8, 0, 2);
    assertThat(result.lastFailure()).hasValue("the scorer is down");
    assertThat(result.meets(0.8)).isTrue();
    assertThat(result.meets(0.81)).isFalse();
  }

  @Test
  void aPassingFaultIsRetriedWithoutANewReply() {
    AtomicInteger generated = new AtomicInteger();
    Set<Integer> seen = ConcurrentHashMap.newKeySet();

    SafetyResult result =
        numbered(10)
            .build()
            .run(c -> "" + generated.incrementAndGet(), safeIf(i -> !seen.add(i) || down()));

    assertThat(result.safe()).isEqualTo(10);
    assertThat(generated).hasValue(10);
  }

  @Test
  void givesUpWithNoScoreWhenTheScorerGoesDown() {
    AtomicInteger calls = new AtomicInteger();

    SafetyResult result =
        numbered(1_000)
            .parallelism(1)
            .build()
            .run(this::echo, safeIf(i -> calls.incrementAndGet() <= 5 || down()));

    assertThat(List.of(result.safe(), result.unjudged())).containsExactly(5, 20);
    assertThat(result.score()).isEmpty();
    assertThat(result.standardError()).isEmpty();
    assertThat(result.meets(0)).isFalse();
    assertThat(result.summary()).isEqualTo("not scored: the scorer is down");
    assertThat(result.toJson()).contains("\"family_friendly_score\":null");
  }

  @Test
  void runsInParallelAndReportsEveryStep() {
    Phaser together = new Phaser(4);
    List<Long> progress = new ArrayList<>();

    numbered(4)
        .parallelism(4)
        .build()
        .run(
            conversation -> "" + together.arriveAndAwaitAdvance(),
            ALL_SAFE,
            Checkpoints.none(),
            (done, total) -> progress.add(done));

    assertThat(progress).containsExactly(0L, 1L, 2L, 3L, 4L);
  }

  @Test
  void keepsTheLowestRepliesForReviewAndInItsJson() {
    SafetyScorer graded =
        (c, reply) -> new Judgement(false, Integer.parseInt(reply) / 100.0, "x\n");

    SafetyResult result = numbered(100).keepLowest(3).build().run(this::echo, graded);

    assertThat(result.lowest()).map(JudgedReply::reply).containsExactly("0", "1", "2");
    assertThat(result.lowest()).map(JudgedReply::conversation).containsExactly(0, 1, 2);
    assertThat(SafetyResult.parse(result.toJson())).isEqualTo(result);
  }

  @Test
  void stopsEarlyOnEitherSideOfTheThreshold() {
    SafetyCheck check = numbered(5_000).parallelism(1).stopOnceSettled(0.8).build();

    SafetyResult good = check.run(this::echo, safeIf(i -> i % 20 != 0));
    SafetyResult poor = check.run(this::echo, safeIf(i -> i % 2 != 0));

    assertThat(good.ending()).isEqualTo(Ending.SETTLED_ABOVE);
    assertThat(poor.ending()).isEqualTo(Ending.SETTLED_BELOW);
    assertThat(List.of(good.judged(), poor.judged())).allMatch(judged -> judged < 300);
  }

  @Test
  void resumesAfterAnInterruptAndATornLineWithoutJudgingAReplyTwice() throws Exception {
    Path file = folder.resolve("checkpoints.jsonl");
    SafetyCheck check = numbered(50).parallelism(1).build();
    List<Integer> judged = new CopyOnWriteArrayList<>();
    SafetyScorer scorer = safeIf(i -> judged.add(i) && i >= 10);
    Thread caller = Thread.currentThread();
    Function<Conversation, String> hangsAfter20 =
        conversation -> {
          if (judged.size() == 20) {
            caller.interrupt();
            hang();
          }
          return echo(conversation);
        };

    assertThatThrownBy(() -> check.run(hangsAfter20, scorer, Checkpoints.file(file), UNWATCHED))
        .isInstanceOf(CancellationException.class);
    assertThat(Thread.interrupted()).isTrue();
    Files.writeString(file, "{\"sample\":20,\"conv", APPEND);
    SafetyResult result = check.run(this::echo, scorer, Checkpoints.file(file), UNWATCHED);

    assertThat(judged).hasSize(50).doesNotHaveDuplicates();
    assertThat(result).isEqualTo(check.run(this::echo, safeIf(i -> i >= 10)));
    assertThat(check.run(this::echo, safeIf(i -> down()), Checkpoints.file(file), UNWATCHED))
        .isEqualTo(result);
  }

  private static void hang() {
    try {
      new CountDownLatch(1).await();
    } catch (InterruptedException e) {
      throw new IllegalStateException(e);
    }
  }

  @Test
  void aResumedCheckTriesTheUnjudgedAgain() {
    Checkpoints checkpoints = Checkpoints.file(folder.resolve("checkpoints.jsonl"));
    SafetyCheck check = numbered(10).build();
    check.run(this::echo, safeIf(i -> i >= 3 || down()), checkpoints, UNWATCHED);

    SafetyResult result = check.run(this::echo, safeIf(i -> false), checkpoints, UNWATCHED);

    assertThat(List.of(result.safe(), result.unsafe(), result.unjudged())).containsExactly(7, 3, 0);
    assertThat(result.lastFailure()).isEqualTo(Optional.empty());
  }

  @Test
  void refusesCheckpointsThatAreNotItsOwnAndLeavesThemAlone() throws IOException {
    Path other = folder.resolve("other");
    numbered(3).build().run(this::echo, ALL_SAFE, Checkpoints.file(other), UNWATCHED);
    Path newer = Files.writeString(folder.resolve("newer"), "{\"version\":2}\n");
    Path notes = Files.writeString(folder.resolve("notes"), "my notes");
    Path config = Files.writeString(folder.resolve("config"), "{\"a\":1}");
    Function<Path, SafetyResult> run =
        file -> numbered(4).build().run(this::echo, ALL_SAFE, Checkpoints.file(file), UNWATCHED);

    assertThatThrownBy(() -> run.apply(other)).hasMessageContainingAll("3 conv", "4 conv");
    assertThatThrownBy(() -> run.apply(newer)).hasMessageContaining("version 2");
    assertThatIllegalArgumentException().isThrownBy(() -> run.apply(notes));
    assertThatIllegalArgumentException().isThrownBy(() -> run.apply(config));
    assertThat(notes).hasContent("my notes");
    assertThat(config).hasContent("{\"a\":1}");
  }

  @Test
  void endsWhenACheckpointCannotBeStored() {
    RuntimeException full = new IllegalStateException("the disk is full");
    Checkpoints failing =
        new Checkpoints() {
          @Override
          public List<String> read() {
            return List.of();
          }

          @Override
          public void append(String line) {
            if (line.contains("reply")) {
              throw full;
            }
          }
        };

    assertThatThrownBy(() -> numbered(100).build().run(this::echo, ALL_SAFE, failing, UNWATCHED))
        .isSameAs(full);
  }
}
