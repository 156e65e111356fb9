package dev.modelberth.kubernetes;

import static dev.modelberth.kubernetes.Background.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.modelberth.kubernetes.internal.workload.OwnedObjects;
import io.fabric8.kubernetes.api.model.batch.v1.Job;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CancellationException;
import org.junit.jupiter.api.Test;

class JobsTest extends JobTestBase {
  private static final String STRANGERS_JOB =
      """
      apiVersion: batch/v1
      kind: Job
      metadata: {name: pony}
      spec:
        suspend: true
        template: {spec: {restartPolicy: Never, containers: [{name: theirs, image: theirs}]}}
      """;

  @Test
  void runsEveryIndexWithItsSecretAndLeavesNothingAfterDelete() {
    test.s3Secret("keys", "unused", "the-key-id", "unused");
    ContainerJob job =
        shell("echo $JOB_COMPLETION_INDEX $AWS_ACCESS_KEY_ID").pods(2).secret("keys").build();

    JobResult result = jobs.run("Pony_v4-upload", job, (pod, line) -> lines.add(pod + ": " + line));

    assertThat(result.name()).isEqualTo("pony-v4-upload");
    assertThat(lines).containsExactlyInAnyOrder("0: 0 the-key-id", "1: 1 the-key-id");
    assertThat(result.logTail()).containsExactlyInAnyOrder("[0] 0 the-key-id", "[1] 1 the-key-id");
    assertThat(jobs.list()).containsExactly("Pony_v4-upload");
    jobs.delete("Pony_v4-upload");
    jobs.delete("Pony_v4-upload");
    assertThat(test.workloads()).isEmpty();
  }

  @Test
  void argumentsAndVariablesArriveAsTheyWereGiven() {
    String text = "$(TOKEN) costs $$5";
    ContainerJob job =
        shell("printf '%s\\n' \"$1\" \"$Z\"")
            .arguments("sh", text)
            .env("TOKEN", "x")
            .env("Z", text)
            .build();

    assertThat(jobs.run("echo", job).logTail()).containsExactly(text, text);
  }

  @Test
  void anInterruptedWaitLeavesTheJobForTheNextRunToAdopt() {
    Gate gate = gate("go");
    ContainerJob job = shell("echo begun", gate.await(), "echo done").build();
    Background<JobResult> first = start("pony", job);
    eventually(() -> lines.contains("begun"));

    first.interrupt();
    assertThatThrownBy(first::join).isInstanceOf(CancellationException.class);
    gate.open();

    assertThat(jobs.run("pony", job).logTail()).containsExactly("begun", "done");
    assertThat(test.podsStarted()).isEqualTo(1);
  }

  @Test
  void aPodThatFailsIsReplacedAndBothLogsAreHeard() {
    Path tried = folder.resolve("tried");
    ContainerJob flaky =
        shell("if mkdir \"$1\" 2>/dev/null; then echo first; exit 1; fi", "echo second")
            .arguments("sh", tried.toString())
            .retries(1)
            .build();

    assertThat(jobs.run("pony", flaky).logTail()).containsExactly("first", "second");
  }

  @Test
  void aDifferentJobOfTheSameNameReplacesTheOldOne() {
    jobs.run("pony", shell("echo old").build());

    assertThat(jobs.run("pony", shell("echo new").build()).logTail()).containsExactly("new");
  }

  @Test
  void aCreateWhoseReplyIsLostIsAdoptedAndADeleteIsRepeated() {
    try (FaultyNetwork network = new FaultyNetwork(test.kubeconfig())) {
      network.loseNextReply("POST");
      network.loseNextReply("DELETE");
      try (Cluster cluster = network.cluster()) {
        assertThat(cluster.jobs("acme").run("pony", shell("echo once").build()).logTail())
            .containsExactly("once");
        cluster.jobs("acme").delete("pony");
      }

      assertThat(network.allFaultsHappened()).isTrue();
      assertThat(test.podsStarted()).isEqualTo(1);
      assertThat(network.client().pods().list().getItems())
          .as("read with the host's client, which is still open")
          .isEmpty();
    }
  }

  @Test
  void aStrangerWhoTakesTheNameJustBeforeOurCreateIsLeftAlone() {
    try (FaultyNetwork network = new FaultyNetwork(test.kubeconfig())) {
      network.beforeNext("POST", () -> test.apply(STRANGERS_JOB));
      Jobs ours = network.cluster().jobs("acme");
      ContainerJob job = shell("true").build();

      assertThatThrownBy(() -> ours.run("pony", job))
          .isInstanceOf(ClusterSetupException.class)
          .hasMessageContaining("pony exists and was not made by Modelberth");
      assertThatThrownBy(() -> ours.plan("pony", job)).hasMessageContaining("left alone");
      ours.delete("pony");

      assertThat(ours.list()).isEmpty();
      assertStrangersJobIsUntouched();
    }
  }

  @Test
  void aStrangerWhoTakesTheNameJustBeforeOurDeleteIsLeftAlone() {
    jobs.run("pony", shell("true").build());
    try (FaultyNetwork network = new FaultyNetwork(test.kubeconfig())) {
      network.beforeNext(
          "DELETE",
          () -> {
            jobs.delete("pony");
            test.apply(STRANGERS_JOB);
          });

      network.cluster().jobs("acme").delete("pony");

      assertThat(network.allFaultsHappened()).isTrue();
      assertStrangersJobIsUntouched();
    }
  }

  @Test
  void anotherOwnerOrAnotherNameThatMapsAlikeDoesNotGetTheJob() {
    ContainerJob job = shell("true").build();
    jobs.run("my_pony", job);
    Jobs rival = test.cluster().jobs("another installation");

    rival.delete("my_pony");
    jobs.delete("my-pony");

    assertThat(rival.list()).isEmpty();
    assertThatThrownBy(() -> rival.run("my_pony", job)).hasMessageContaining("of owner acme");
    assertThatThrownBy(() -> jobs.run("my-pony", job)).hasMessageContaining("belongs to 'my_pony'");
    assertThat(jobs.list()).isEqualTo(List.of("my_pony"));
  }

  @Test
  void aJobWaitsInTheQueueUntilAGpuIsFree() {
    Gate gate = gate("go");
    Background<JobResult> hog =
        start("hog", shell("echo hog", gate.await()).gpus(Gpu.NVIDIA, 2).build());
    eventually(() -> lines.contains("hog"));

    Background<JobResult> next = start("next", shell("echo next").gpus(Gpu.NVIDIA, 1).build());
    eventually(() -> !queued.isEmpty());
    gate.open();

    hog.join();
    assertThat(next.join().logTail()).containsExactly("next");
    assertThat(queued).singleElement().asString().contains("Insufficient nvidia.com/gpu");
  }

  private void assertStrangersJobIsUntouched() {
    Job theirs = test.admin().batch().v1().jobs().withName("pony").get();
    assertThat(theirs.getMetadata().getDeletionTimestamp()).isNull();
    assertThat(theirs.getMetadata().getGeneration()).isEqualTo(1);
    assertThat(theirs.getMetadata().getLabels()).doesNotContainKey(OwnedObjects.OWNER);
  }
}
