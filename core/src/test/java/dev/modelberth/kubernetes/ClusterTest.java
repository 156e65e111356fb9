package dev.modelberth.kubernetes;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.modelberth.fixtures.cluster.TestCluster;
import dev.modelberth.kubernetes.internal.client.PermissionCheck;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Set;
import org.assertj.core.api.AbstractThrowableAssert;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.TestInstance.Lifecycle;
import org.junit.jupiter.api.io.TempDir;

/** What is wrong with a connection or an account shows in a plan, with what to fix. */
@TestInstance(Lifecycle.PER_CLASS)
@Tag("integration")
class ClusterTest {
  private static final ContainerJob JOB = ContainerJob.builder("acme/tool").build();

  @AutoClose final TestCluster test = new TestCluster();

  @Test
  void theShippedRoleIsEnoughAndAPlanCreatesNothing() {
    assertThat(test.cluster().jobs("acme").plan("tool", JOB).toYaml()).contains("acme/tool");
    assertThat(test.workloads()).isEmpty();
  }

  @Test
  void theShippedRoleReadsNoSecret() {
    assertThatThrownBy(() -> test.cluster().api().client().secrets().list())
        .hasMessageContaining("forbidden");
  }

  @Test
  void closingLeavesNoThreadThatWouldKeepTheJvmAlive() {
    Set<Thread> before = Thread.getAllStackTraces().keySet();
    try (Cluster cluster = Cluster.builder().kubeconfig(test.kubeconfig()).build()) {
      cluster.jobs("acme").run("hello", JobTestBase.shell("echo hello").build());
      cluster.jobs("acme").delete("hello");
    }

    await()
        .pollInSameThread()
        .untilAsserted(
            () ->
                assertThat(Thread.getAllStackTraces().keySet())
                    .filteredOn(thread -> !before.contains(thread) && !thread.isDaemon())
                    .isEmpty());
  }

  @Test
  void wrongCredentialsAreNamed() {
    Path expired = test.controlPlane().kubeconfig("an-expired-token", test.namespace());

    refused(Cluster.builder().kubeconfig(expired))
        .hasMessageContaining("the credentials were refused")
        .hasMessageNotContaining("an-expired-token");
  }

  @Test
  void everyMissingPermissionIsListedAtOnce() {
    refused(Cluster.builder().kubeconfig(test.kubeconfigOf("default")))
        .hasMessageContainingAll(
            "create jobs", "delete jobs", "list events", "get pods/log", "rbac.yaml");
  }

  @Test
  void aMissingNamespaceIsNamed() {
    refused(Cluster.builder().kubeconfig(test.kubeconfig()).namespace("modles"))
        .hasMessageContaining("has no namespace modles");
  }

  @Test
  void aMissingCrdIsNamed() {
    try (FaultyNetwork network = new FaultyNetwork(test.kubeconfig())) {
      // The control plane is shared, so ask it for a group that it really lacks.
      network.rewriteUrls(url -> url.replace("serving.kserve.io", "absent.kserve.test"));

      assertThatThrownBy(() -> PermissionCheck.forKServe(network.cluster().api()))
          .isInstanceOf(ClusterSetupException.class)
          .hasMessageContainingAll("no CRD inferenceservices.serving.kserve.io", "Install KServe");
    }
  }

  @Test
  void aJobsNameOrManifestThatKubernetesWouldRefuseIsRefused() {
    Jobs jobs = test.cluster().jobs("acme");
    ContainerJob misspelt = JOB.toBuilder().edit(m -> m.setJson("/spec/paralelism", "2")).build();

    assertThat(jobs.plan("a".repeat(61), JOB).name()).hasSize(61);
    assertThatThrownBy(() -> jobs.plan("a".repeat(62), JOB)).hasMessageContaining("allows it 61");
    assertThatThrownBy(() -> jobs.plan("tool", misspelt)).hasMessageContaining("spec.paralelism");
  }

  @Test
  void anUntrustedCertificateIsNamed(@TempDir Path folder) throws IOException {
    String withoutAuthority =
        Files.readString(test.kubeconfig()).replaceFirst(", certificate-authority: \"[^\"]*\"", "");

    refused(
            Cluster.builder()
                .kubeconfig(Files.writeString(folder.resolve("config"), withoutAuthority)))
        .hasMessageContaining("its certificate is not trusted");
  }

  @Test
  void aServerThatStaysAwayIsUnavailableAndNotEmpty(@TempDir Path folder) throws IOException {
    int closedPort;
    try (ServerSocket socket = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
      closedPort = socket.getLocalPort();
    }
    String elsewhere =
        Files.readString(test.kubeconfig())
            .replace(test.controlPlane().url(), "https://127.0.0.1:" + closedPort);
    Path kubeconfig = Files.writeString(folder.resolve("config"), elsewhere);

    try (Cluster cluster =
        Cluster.builder().kubeconfig(kubeconfig).tolerateOutage(Duration.ofMillis(300)).build()) {
      assertThatThrownBy(() -> cluster.jobs("acme").list())
          .isInstanceOf(ClusterUnavailableException.class)
          .hasMessageContainingAll("127.0.0.1:" + closedPort, "after trying for 300 ms");
    }
  }

  @Test
  void aKubeconfigThatDoesNotNameTheClusterIsNeverGuessedAt(@TempDir Path folder)
      throws IOException {
    Path empty = Files.writeString(folder.resolve("empty"), "apiVersion: v1\nkind: Config\n");
    Path broken = Files.writeString(folder.resolve("broken"), "users: [{token: hunter2");

    assertThatThrownBy(Cluster.builder().kubeconfig(test.kubeconfig()).context("prod")::build)
        .hasMessageEndingWith("has no context 'prod'. It has [test].");
    assertThatThrownBy(Cluster.builder().kubeconfig(empty)::build)
        .hasMessageContaining("no current context");
    assertThatThrownBy(Cluster.builder().kubeconfig(folder.resolve("none"))::build)
        .hasMessageContaining("There is no kubeconfig");
    assertThatThrownBy(Cluster.builder().kubeconfig(broken)::build)
        .hasMessageContaining("not a usable kubeconfig")
        .hasNoCause();
  }

  private static AbstractThrowableAssert<?, ?> refused(Cluster.Builder builder) {
    try (Cluster cluster = builder.build()) {
      return assertThatThrownBy(() -> cluster.jobs("acme").plan("tool", JOB))
          .isInstanceOf(ClusterSetupException.class);
    }
  }
}
