package dev.modelberth;

import static dev.modelberth.rig.StandIns.ID;
import static dev.modelberth.rig.StandIns.PREPARED;
import static dev.modelberth.rig.StandIns.SCORE;
import static dev.modelberth.rig.StandIns.SERVER;
import static dev.modelberth.rig.StandIns.SUBMISSION;
import static dev.modelberth.rig.StandIns.release;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.modelberth.pipeline.RunResult;
import dev.modelberth.pipeline.RunSuspendedException;
import dev.modelberth.registry.DatabaseException;
import dev.modelberth.rig.Commits;
import dev.modelberth.rig.OnEachDatabase;
import dev.modelberth.rig.Rig;
import dev.modelberth.submission.SubmissionQuery;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BiPredicate;
import javax.sql.DataSource;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag("integration")
class DatabaseFaultTest extends OnEachDatabase {
  private static final String KEY = "the one submission";

  @Test
  void aWriteThatFailsOnceSuspendsTheRunAndTheSameHostResumesIt() throws Exception {
    assertThat(failEachWrite(Integer::equals, false, new SQLException("disk I/O error")))
        .isGreaterThan(20);
  }

  @Test
  void writesThatFailForGoodCreateNothingOffTheRecordAndAnotherHostResumes() throws Exception {
    assertThat(failEachWrite((write, nth) -> write >= nth, false, new SQLException("disk is full")))
        .isGreaterThan(20);
  }

  @Test
  void aCommitWhoseReplyIsLostIsAppliedOnceAndTheRunGoesOn() throws Exception {
    assertThat(failEachWrite(Integer::equals, true, new SQLException("connection reset", "08006")))
        .isZero();
  }

  /**
   * Runs the release once with a fault at each of its writes. Returns how often it was suspended.
   */
  private int failEachWrite(
      BiPredicate<Integer, Integer> fails, boolean afterCommit, SQLException fault)
      throws Exception {
    int suspensions = 0;
    for (int i = 1; ; i++) {
      int nth = i;
      AtomicInteger writes = new AtomicInteger();
      try (Rig own = new Rig(backend, folder.resolve("write-" + nth))) {
        Pipeline pipeline = release(own.world()).build();
        Modelberth healthy = own.open();
        DataSource failing =
            Commits.watch(
                own.dataSource(),
                committed -> {
                  if (committed == afterCommit && fails.test(writes.incrementAndGet(), nth)) {
                    throw fault;
                  }
                });
        Modelberth berth = own.open(own.builder().dataSource(failing).lease(Duration.ofHours(1)));
        try {
          finish(berth.submit(SUBMISSION, pipeline, KEY));
          if (writes.get() < nth) {
            assertThat(nth).as("the writes of a release").isGreaterThan(25);
            return suspensions;
          }
        } catch (RunSuspendedException | DatabaseException e) {
          assertThat(e).hasMessageContaining(fault.getMessage());
          suspensions++;
          own.checkInvariants();
          if (fails.test(Integer.MAX_VALUE, nth)) {
            berth.close();
            own.execute("UPDATE mb_runs SET lease_until = 0");
            berth = healthy;
          }
        }

        RunResult result = finish(berth.submit(SUBMISSION, pipeline, KEY));

        assertThat(result.find(PREPARED))
            .as("write %d: %s", nth, result)
            .contains("part 0, part 1");
        assertThat(berth.submissions().result(ID, SCORE)).contains(0.75);
        assertThat(own.world().things()).containsExactly(SERVER);
        assertThat(own.world().log("created")).containsOnlyOnce(SERVER);
      }
    }
  }

  @Test
  void hostsThatStartTogetherMigrateOnce() throws SQLException {
    List<Modelberth> hosts = together(6, unused -> rig.open());

    assertThat(hosts)
        .allSatisfy(host -> assertThat(host.submissions().list(SubmissionQuery.all())).isEmpty());
    assertThat(rig.query("SELECT version FROM mb_schema")).containsExactly("2");
  }

  @Test
  void aNewerSchemaIsRefusedUntouched() throws SQLException {
    rig.open().close();
    rig.execute("UPDATE mb_schema SET version = 99");
    rig.leaveUnchecked();

    assertThatThrownBy(rig::open)
        .isInstanceOf(DatabaseException.class)
        .hasMessageContaining("has version 99, and this Modelberth reads up to version 2");
    assertThat(rig.query("SELECT version FROM mb_schema")).containsExactly("99");
  }
}
