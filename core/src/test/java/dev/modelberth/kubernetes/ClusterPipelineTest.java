package dev.modelberth.kubernetes;

import static dev.modelberth.kubernetes.Background.eventually;
import static dev.modelberth.kubernetes.JobTestBase.shell;
import static dev.modelberth.stress.Percentile.P90;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.modelberth.MaintenanceReport;
import dev.modelberth.Modelberth;
import dev.modelberth.ModelberthBuilder;
import dev.modelberth.Pipeline;
import dev.modelberth.Stages;
import dev.modelberth.deploy.DeploymentListener;
import dev.modelberth.deploy.DeploymentRequest;
import dev.modelberth.fixtures.Checkout;
import dev.modelberth.fixtures.LoopbackHub;
import dev.modelberth.fixtures.RealModel;
import dev.modelberth.fixtures.TinyModels;
import dev.modelberth.fixtures.cluster.Images;
import dev.modelberth.format.Conversation;
import dev.modelberth.pipeline.Run;
import dev.modelberth.pipeline.RunEvent;
import dev.modelberth.pipeline.RunResult;
import dev.modelberth.pipeline.RunStatus;
import dev.modelberth.pipeline.Stage;
import dev.modelberth.pipeline.StageKey;
import dev.modelberth.quantize.Recipe;
import dev.modelberth.source.ModelSnapshot;
import dev.modelberth.source.ModelSource;
import dev.modelberth.store.ArtifactStore;
import dev.modelberth.store.s3.S3Store;
import dev.modelberth.submission.Submission;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Proxy;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ClusterPipelineTest extends KServeTestBase {
  private static final Submission PONY =
      Submission.of("acme/pony").generation(g -> g.maxInputTokens(128).maxOutputTokens(4)).build();

  @TempDir Path folder;
  @AutoClose final LoopbackHub hub = LoopbackHub.start();
  @AutoClose final ModelSource source = hub.source();
  final List<RunEvent> events = new CopyOnWriteArrayList<>();

  @Test
  void theRealModelGoesFromTheHubThroughTwoPodsAndMinioToKServeAndLeavesNothing() {
    ContainerJob.Builder pods = ContainerJob.builder(Images.WORKER).pods(2).secret("store");

    KServe amd =
        kserve()
            .placement(Placement.on(Gpu.AMD, 1).runtime("rocm").recipe(Recipe.fp8()).build())
            .build();
    KServe nvidia = kserve().placement(ONE_GPU.toBuilder().recipe(Recipe.q8()).build()).build();
    Submission submission =
        Submission.of(Checkout.CHAT_MODEL)
            .generation(g -> g.maxInputTokens(128).maxOutputTokens(8))
            .build();

    try (S3Store fresh = minio.store("s3://releases/smol").createBucket(true).build();
        Modelberth berth = Modelberth.builder().home(folder).listener(events::add).open()) {
      Pipeline release =
          Pipeline.builder("release")
              .upload(Recipe.w4a16(), fresh, UploadJob.of(test.cluster(), pods.build()))
              .deploy(amd, nvidia)
              .stress(check -> check.requests(4).warmUp(0).require(P90, Duration.ofMinutes(1)))
              .build();
      RunResult result = berth.submit(submission, release).await();

      assertThat(result.status()).as(result.cause()).isEqualTo(RunStatus.SUCCEEDED);
      assertThat(result.get(Stages.ARTIFACT).file("model.gguf"))
          .as("the pods' weights against one process's")
          .isEqualTo(RealModel.artifact().file("model.gguf"));
      assertThat(result.get(Stages.STRESS).requests()).isEqualTo(4);
      assertThat(result.get(Stages.STRESS).failed()).isZero();
      assertThat(events.stream().map(RunEvent::toString))
          .anyMatch(line -> line.startsWith("upload: 0| Writing share 1 of 2"))
          .anyMatch(line -> line.startsWith("upload: 1| Writing share 2 of 2"))
          .anyMatch(line -> line.matches("upload: (\\d+) of \\1 bytes"))
          .anyMatch(line -> line.endsWith("the cluster has no node with amd.com/gpu"));
      assertThat(test.workloads()).isNotEmpty().noneMatch(name -> name.contains("upload"));

      berth.submissions().teardown(result.submissionId(), "the test is over");
      assertThat(berth.operations().leaks()).isEmpty();
    }
    assertThat(test.workloads()).isEmpty();
  }

  @Test
  void aContainerStageReadsEarlierResultsAndAResumedRunAdoptsItsJob() {
    Gate gate = new Gate(folder.resolve("go"));
    JobStage scan =
        JobStage.of(
                "scan",
                test.cluster(),
                shell("echo \"scanning $WEIGHTS\"", gate.await(), "echo clean").build())
            .with(
                (job, values) -> job.env("WEIGHTS", values.get(Stages.ARTIFACT).location()),
                Stages.ARTIFACT);
    Pipeline pipeline = Pipeline.builder("scan").upload(Recipe.q8(), store).stage(scan).build();
    String id;
    try (Modelberth first = host().open()) {
      id = first.submit(PONY, pipeline).submissionId();
      awaitLine("scanning s3://");
    }
    gate.open();

    try (Modelberth second = host().pipeline(pipeline).open()) {
      RunResult result = second.resume(id).await();

      assertThat(result.get(scan.produces()).logTail())
          .containsExactly("scanning " + result.get(Stages.ARTIFACT).location(), "clean");
    }
    assertThat(test.podsStarted()).isEqualTo(1);
    assertThat(test.workloads()).isEmpty();
  }

  @Test
  void aCancelledRunDeletesItsJob() {
    ContainerJob endless = shell("echo begun", "exec sleep 600").build();
    Pipeline pipeline =
        Pipeline.builder("endless").stage(JobStage.of("work", test.cluster(), endless)).build();
    try (Modelberth berth = host().open()) {
      Run run = berth.submit(PONY, pipeline);
      awaitLine("begun");

      run.cancel();

      assertThat(run.await().status()).isEqualTo(RunStatus.CANCELLED);
      assertThat(test.workloads()).isEmpty();
    }
  }

  @Test
  void aDeploymentThatFailsIsRemovedAndTheRunSaysWhy() {
    KServe typo = kserve().placement(ONE_GPU.toBuilder().image("acme/llama:typo").build()).build();
    Pipeline pipeline = Pipeline.builder("typo").upload(Recipe.q8(), store).deploy(typo).build();
    try (Modelberth berth = host().open()) {
      RunResult result = berth.submit(PONY, pipeline).await();

      assertThat(result.status()).isEqualTo(RunStatus.FAILED);
      assertThat(result.cause()).contains("image acme/llama:typo can't be pulled");
      assertThat(test.workloads()).isEmpty();
    }
  }

  @Test
  void maintenanceSweepsOurOrphansAndNobodyElses() throws InterruptedException {
    StageKey<String> owner = StageKey.of("owner", String.class);
    KServe kserve = kserve().build();
    ContainerJob quick = shell("true").build();
    Pipeline pipeline =
        Pipeline.builder("release")
            .stage(Stage.named("owner").produces(owner).run(context -> context.installation().id()))
            .stage(JobStage.of("work", test.cluster(), quick))
            .upload(Recipe.q8(), store)
            .deploy(kserve)
            .build();
    try (Modelberth berth = host().open()) {
      RunResult live = berth.submit(PONY, pipeline).await();
      String ours = live.get(owner);
      test.cluster().jobs(ours).run("forgotten", quick);
      test.cluster().jobs("another-installation").run("theirs", quick);
      DeploymentRequest orphan = request.toBuilder().owner(ours).build();
      kserve.deploy(orphan, DeploymentListener.NONE);

      MaintenanceReport report = berth.maintain();

      assertThat(report.actions(MaintenanceReport.Kind.REMOVED_ORPHAN)).hasSize(2);
      assertThat(kserve.list(ours, folder)).containsExactly(live.get(Stages.DEPLOYMENT).ref());
      assertThat(test.workloads())
          .filteredOn(name -> name.startsWith("jobs/"))
          .containsExactly("jobs/theirs");
    }
  }

  @Test
  void anInferenceServiceThatSomebodyDeletedIsMadeAgain() {
    Pipeline pipeline =
        Pipeline.builder("release").upload(Recipe.q8(), store).deploy(kserve().build()).build();

    try (Modelberth berth = host().open()) {
      String id = berth.submit(PONY, pipeline).await().submissionId();
      test.admin()
          .raw(
              "/apis/serving.kserve.io/v1beta1/namespaces/%s/inferenceservices/acme-pony-v1"
                  .formatted(test.namespace()),
              "DELETE",
              null);
      eventually(() -> test.workloads().isEmpty());
      hub.close();

      assertThat(berth.maintain().actions(MaintenanceReport.Kind.RESTARTED)).hasSize(1);

      assertThat(berth.submissions().runs(id).get(1).await().status())
          .isEqualTo(RunStatus.SUCCEEDED);
      assertThat(berth.chat(id).reply(Conversation.builder().user("Hi").build()).model())
          .isEqualTo(id);
    }
  }

  @Test
  void anUploadJobRefusesAStoreOrSourceThatItsPodsCannotReach() {
    UploadJob upload = UploadJob.of(test.cluster(), ContainerJob.builder(Images.WORKER).build());
    Pipeline toFolder =
        Pipeline.builder("a").upload(Recipe.q8(), ArtifactStore.folder(folder), upload).build();
    Pipeline toS3 = Pipeline.builder("b").upload(Recipe.q8(), store, upload).build();
    Submission local = Submission.of(TinyModels.llama(folder.resolve("local")).toString()).build();

    try (Modelberth berth = Modelberth.open(folder.resolve("home"))) {
      assertThatThrownBy(() -> berth.plan(local, toFolder)).hasMessageContaining("Use an S3 store");
      assertThatThrownBy(() -> berth.plan(local, toS3))
          .hasMessageContaining("Submit a Hub repository");
    }
  }

  @Test
  void anUploadJobRefusesASourceOfTheHostsOwn() {
    UploadJob upload = UploadJob.of(test.cluster(), ContainerJob.builder(Images.WORKER).build());
    Pipeline pipeline = Pipeline.builder("a").upload(Recipe.q8(), store, upload).build();
    // It has commits, as the Hub does, but no pod could find them.
    ModelSource registry =
        (name, revision) -> {
          ModelSnapshot files = source.resolve(name, revision);
          InvocationHandler withoutHub =
              (proxy, method, arguments) ->
                  method.getName().equals("hub")
                      ? Optional.empty()
                      : method.invoke(files, arguments);
          return (ModelSnapshot)
              Proxy.newProxyInstance(
                  getClass().getClassLoader(), new Class<?>[] {ModelSnapshot.class}, withoutHub);
        };

    try (Modelberth berth = host().source(registry).open()) {
      assertThatThrownBy(() -> berth.plan(PONY, pipeline))
          .hasMessageContaining("acme/pony comes from a ModelSource of the host's own");
    }
  }

  private ModelberthBuilder host() {
    hub.serve("acme/pony", TinyModels.llama(folder.resolve("pony")));
    return Modelberth.builder().home(folder.resolve("home")).source(source).listener(events::add);
  }

  private void awaitLine(String text) {
    eventually(() -> events.stream().anyMatch(event -> event.message().contains(text)));
  }
}
