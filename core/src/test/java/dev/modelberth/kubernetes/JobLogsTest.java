package dev.modelberth.kubernetes;

import static dev.modelberth.fixtures.cluster.LogServer.Fault.Kind.CUT;
import static dev.modelberth.fixtures.cluster.LogServer.Fault.Kind.HANG;
import static dev.modelberth.fixtures.cluster.LogServer.Fault.Kind.REFUSE;
import static dev.modelberth.kubernetes.Background.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.modelberth.fixtures.cluster.LogServer.Fault;
import org.junit.jupiter.api.Test;

class JobLogsTest extends JobTestBase {
  // https://github.com/fabric8io/kubernetes-client/issues/3636
  @Test
  void anInstantJobYieldsItsWholeLog() {
    jobs.run("pony", shell("seq 3000", "echo", "printf 'no line break é'").build(), listener);

    assertThat(lines.subList(0, 3000)).isEqualTo(numbers(1, 3000));
    assertThat(lines.subList(3000, lines.size())).containsExactly("", "no line break é");
  }

  // https://github.com/fabric8io/kubernetes-client/issues/7163
  @Test
  void aStreamThatDropsHangsOrIsRefusedLosesAndRepeatsNoLine() {
    Gate gate = gate("go");
    test.logs()
        .inject(
            new Fault(CUT, 1000), new Fault(REFUSE, 0), new Fault(HANG, 5010), new Fault(CUT, 77));
    Background<JobResult> run =
        start("pony", shell("seq 500", gate.await(), "seq 501 600").build());

    eventually(() -> lines.contains("500"));
    assertThat(test.logs().faultsLeft()).isZero();
    gate.open();
    run.join();

    assertThat(lines).isEqualTo(numbers(1, 600));
  }

  @Test
  void aFinishedJobsLogIsReadWholeThoughReadingsAreCut() {
    ContainerJob job = shell("seq 500").build();
    jobs.run("pony", job);
    test.logs().inject(new Fault(CUT, 1000), new Fault(CUT, 0), new Fault(CUT, 3333));

    jobs.run("pony", job, listener);

    assertThat(lines).isEqualTo(numbers(1, 500));
  }

  // https://github.com/kubernetes/kubernetes/issues/115701
  @Test
  void followingGoesOnAfterTheNodeRotatesTheLog() {
    Gate rotated = gate("rotated");
    Gate heard = gate("heard");
    Background<JobResult> run =
        start("pony", shell("seq 10", rotated.await(), "seq 11 20", heard.await()).build());
    eventually(() -> lines.contains("10"));

    test.logs().rotate();
    rotated.open();
    eventually(() -> lines.contains("20"));

    assertThat(run.isDone()).isFalse();
    heard.open();
    run.join();
    assertThat(lines).isEqualTo(numbers(1, 20));
  }

  @Test
  void aListenerThatThrowsDoesNotFailTheJob() {
    JobListener broken =
        (pod, line) -> {
          throw new IllegalStateException("broken listener");
        };

    assertThat(jobs.run("pony", shell("seq 2").build(), broken).logTail())
        .containsExactly("1", "2");
  }

  // https://github.com/fabric8io/kubernetes-client/issues/2414
  @Test
  void aWaitOutlastsResourceVersionsThatHaveGrownTooOld() {
    Gate gate = gate("go");
    Background<JobResult> run = start("pony", shell("echo begun", gate.await()).build());
    eventually(() -> lines.contains("begun"));
    String version = test.admin().pods().list().getMetadata().getResourceVersion();
    test.s3Secret("a-later-write", "unused", "unused", "unused");
    test.s3Secret("another-write", "unused", "unused", "unused");

    test.controlPlane().compactHistory();
    String watch = "/api/v1/namespaces/%s/pods?watch=1&timeoutSeconds=5&resourceVersion=%s";
    assertThat(test.admin().raw(watch.formatted(test.namespace(), version))).contains("too old");
    gate.open();

    assertThat(run.join().logTail()).containsExactly("begun");
  }
}
