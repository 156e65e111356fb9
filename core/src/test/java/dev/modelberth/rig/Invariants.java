package dev.modelberth.rig;

import static org.assertj.core.api.Assertions.assertThat;

import dev.modelberth.pipeline.RunEvent;
import dev.modelberth.pipeline.RunStatus;
import dev.modelberth.pipeline.internal.ResourceRecord;
import dev.modelberth.pipeline.internal.RunState;
import dev.modelberth.pipeline.internal.Workflow;
import dev.modelberth.registry.internal.JdbcJournal;
import dev.modelberth.registry.internal.Registry;
import dev.modelberth.submission.StatusChange;
import dev.modelberth.submission.StoredSubmission;
import dev.modelberth.submission.SubmissionQuery;
import dev.modelberth.submission.SubmissionStatus;
import java.time.Clock;
import java.util.ArrayList;
import java.util.List;
import javax.sql.DataSource;

/** The pipeline's promise, as it must hold whenever no host is running. */
final class Invariants {
  private Invariants() {}

  static void check(DataSource source, World world) {
    try (Registry registry = Registry.open(source, Clock.systemUTC())) {
      List<String> recorded = new ArrayList<>();
      registry.servers().servers().forEach(shared -> recorded.add("server-" + shared.name()));
      for (StoredSubmission stored :
          registry.submissions().list(SubmissionQuery.all().withLimit(10_000))) {
        List<RunState> runs = registry.journal().runsOf(stored.id());
        runs.forEach(run -> checkRun(registry.journal(), run));
        checkStatus(registry, stored, runs);
        for (ResourceRecord record : registry.journal().resourcesOf(stored.id())) {
          checkResource(registry.journal(), stored, record);
          recorded.add(
              record.resource().kind().equals(StandIns.THING)
                  ? record.resource().name()
                  : "server-" + record.resource().name().replaceFirst("@.*", ""));
        }
      }
      assertThat(
              world.things().stream()
                  .filter(thing -> world.ownerOf(thing).equals(registry.installation())))
          .as("everything of ours that exists is on record")
          .isSubsetOf(recorded);
    }
  }

  private static void checkRun(JdbcJournal journal, RunState run) {
    List<RunEvent> events =
        journal.eventsOf(run.submissionId()).stream()
            .filter(event -> event.runId().equals(run.id()))
            .toList();
    assertThat(events.stream().flatMap(event -> event.status().stream()))
        .as("run %s ends once", run.id())
        .isEqualTo(run.ended() ? List.of(run.status()) : List.of());
    List<String> followUps =
        journal.followUps(run.id()).stream()
            .filter(each -> !each.cancelRequested() && !each.followUp().equals(Workflow.RESTART))
            .map(RunState::followUp)
            .toList();
    assertThat(followUps).as("run %s has one set of follow-ups", run.id()).doesNotHaveDuplicates();
    if (!run.ended() || run.status() != RunStatus.SUCCEEDED) {
      assertThat(followUps).as("only a success has follow-ups").isEmpty();
    }
  }

  private static void checkStatus(Registry registry, StoredSubmission stored, List<RunState> runs) {
    assertThat(stored.status() == SubmissionStatus.PENDING)
        .as("%s is pending just while its run is open", stored)
        .isEqualTo(runs.stream().anyMatch(run -> run.parentId().isEmpty() && !run.ended()));
    List<StatusChange> history = registry.submissions().history(stored.id());
    assertThat(history.get(history.size() - 1).status()).isEqualTo(stored.status());
    for (int i = 1; i < history.size(); i++) {
      assertThat(List.of(history.get(i).status(), history.get(i).isProtected()))
          .as("each change of %s is recorded once", stored)
          .isNotEqualTo(List.of(history.get(i - 1).status(), history.get(i - 1).isProtected()));
    }
  }

  private static void checkResource(
      JdbcJournal journal, StoredSubmission stored, ResourceRecord record) {
    boolean inUse =
        !journal.find(record.runId()).orElseThrow().ended()
            || (stored.status() != SubmissionStatus.FAILED
                && stored.status() != SubmissionStatus.TORNDOWN
                && isDeployment(record));
    boolean reported = journal.leaks().stream().anyMatch(leak -> leak.id() == record.id());
    assertThat(inUse || reported)
        .as("%s of %s is in use or reported", record.resource(), stored)
        .isTrue();
  }

  /** Tests name a thing {@code kept-…} where it is to last as long as the deployment. */
  private static boolean isDeployment(ResourceRecord record) {
    return !record.resource().kind().equals(StandIns.THING)
        || record.resource().name().startsWith("kept-");
  }
}
