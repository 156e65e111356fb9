package dev.modelberth.kubernetes;

import static dev.modelberth.kubernetes.Background.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import dev.modelberth.kubernetes.WorkloadException.Reason;
import java.time.Duration;
import org.junit.jupiter.api.Test;

class JobFailuresTest extends JobTestBase {
  private static final Duration BRIEFLY = Duration.ofMillis(500);

  @Test
  void aCrashGivesTheExitCodeAndTheLastLines() {
    WorkloadException failure = fails(Reason.CRASHED, shell("seq 100", "exit 3"));

    assertThat(failure.logTail()).isEqualTo(numbers(61, 100));
    assertThat(failure)
        .hasMessageContaining("exited with code 3")
        .hasMessageEndingWith("99\n  100");
  }

  @Test
  void theTailIsThatOfThePodThatFailed() {
    Gate never = gate("never");
    ContainerJob.Builder job =
        shell(
            "if [ $JOB_COMPLETION_INDEX = 1 ]; then echo 'bad tensor'; exit 2; fi",
            "seq 100",
            never.await());

    WorkloadException failure = fails(Reason.CRASHED, job.pods(2).retries(5).noRetryOnExitCode(2));

    assertThat(failure.logTail()).containsExactly("bad tensor");
    assertThat(test.podsStarted()).isEqualTo(2);
  }

  @Test
  void aMissingImageIsNamed() {
    assertThat(fails(Reason.IMAGE_PULL, ContainerJob.builder("acme/quantizer:typo")))
        .hasMessageContaining("image acme/quantizer:typo can't be pulled");
  }

  @Test
  void runningOutOfMemoryIsNamedAndNotRetried() {
    assertThat(fails(Reason.OUT_OF_MEMORY, shell("echo loading", "kill -9 $$").retries(3)))
        .hasMessageContainingAll("OOMKilled", "Raise its memory", "loading");
    assertThat(test.podsStarted()).isEqualTo(1);
  }

  @Test
  void anUnschedulableJobIsQueuedUntilItsQueueDeadline() {
    assertThat(
            fails(Reason.UNSCHEDULABLE, shell("true").gpus(Gpu.NVIDIA, 8).queueDeadline(BRIEFLY)))
        .hasMessageContainingAll("still queued after 500 ms", "Insufficient nvidia.com/gpu");
  }

  @Test
  void aFullQuotaIsQueuedUntilTheQueueDeadline() {
    test.apply(
        "{apiVersion: v1, kind: ResourceQuota, metadata: {name: team}, spec: {hard: {cpu: '1'}}}");
    eventually(
        () ->
            test.admin()
                .resourceQuotas()
                .withName("team")
                .get()
                .getStatus()
                .getUsed()
                .containsKey("cpu"));

    assertThat(fails(Reason.QUOTA, shell("true").cpu("2").queueDeadline(Duration.ofSeconds(2))))
        .hasMessageContaining("exceeded quota: team");
    assertThat(queued).singleElement().asString().contains("exceeded quota");
  }

  @Test
  void aJobPastItsDeadlineIsEndedEvenIfItNeverStopsLogging() {
    ContainerJob.Builder job = shell("while :; do echo working; sleep 0.01; done");

    assertThat(fails(Reason.DEADLINE, job.deadline(Duration.ofSeconds(3))))
        .hasMessageContaining("deadline of 3 s passed while 0 of 1 pods had finished");
  }

  @Test
  void theClustersOwnDeadlineIsNamedToo() {
    ContainerJob.Builder job =
        shell(gate("never").await()).edit(m -> m.setJson("/spec/activeDeadlineSeconds", "1"));

    assertThat(fails(Reason.DEADLINE, job)).hasMessageContaining("the cluster ended it");
  }

  @Test
  void aMissingServiceAccountOrSecretIsNamed() {
    assertThat(fails(Reason.MISCONFIGURED, shell("true").serviceAccount("nobody")))
        .hasMessageContaining("serviceaccount \"nobody\" not found");
    assertThat(fails(Reason.MISCONFIGURED, shell("true").secret("nothing")))
        .hasMessageContaining("secret \"nothing\" not found");
  }

  @Test
  void aJobThatSomebodyDeletesFailsAndIsNotMadeAgain() {
    Background<JobResult> run = start("pony", shell("echo begun", gate("never").await()).build());
    eventually(() -> lines.contains("begun"));

    test.admin().batch().v1().jobs().withName("pony").delete();

    assertThat(catchThrowableOfType(WorkloadException.class, run::join).reason())
        .isEqualTo(Reason.REMOVED);
    assertThat(jobs.list()).isEmpty();
  }

  private WorkloadException fails(Reason reason, ContainerJob.Builder job) {
    WorkloadException failure =
        catchThrowableOfType(WorkloadException.class, () -> start("pony", job.build()).join());
    assertThat(failure).hasMessageStartingWith("Job " + test.namespace() + "/pony failed: ");
    assertThat(failure.reason()).as(failure.getMessage()).isEqualTo(reason);
    assertThat(test.workloads()).as("what the failed Job left").isEmpty();
    return failure;
  }
}
