package dev.modelberth.examples;

import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;

import dev.modelberth.examples.spring.SpringHost;
import dev.modelberth.fixtures.Checkout;
import dev.modelberth.fixtures.Minio;
import dev.modelberth.fixtures.Postgres;
import dev.modelberth.fixtures.RealModel;
import dev.modelberth.fixtures.cluster.Images;
import dev.modelberth.fixtures.cluster.TestCluster;
import dev.modelberth.inference.Endpoint;
import dev.modelberth.store.ArtifactFile;
import dev.modelberth.store.ArtifactStore;
import dev.modelberth.store.Artifacts;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * Builds each project of examples/consumers outside the checkout, on the installed packages, and
 * runs an example in it. {@code scripts/consumers} installs them and runs this.
 */
@Timeout(value = 15, unit = TimeUnit.MINUTES)
class ConsumerProjects {
  private static final Path JDK_17 = setting("consumers.jdk17");
  private static final Path JDK_25 = setting("consumers.jdk25");
  private static final Path EXAMPLES = Checkout.root().resolve("examples");

  @TempDir Path folder;

  @Test
  void theQuickstartRunsOnBothJdksAndMakesTheSameBytes() throws Exception {
    List<List<ArtifactFile>> made = new ArrayList<>();
    for (Path jdk : List.of(JDK_17, JDK_25)) {
      Project project = build("core", Quickstart.class, jdk);

      assertThat(project.run().succeeded()).contains("pass: p90", "Ada: ");
      ArtifactStore store = ArtifactStore.folder(project.folder().resolve(".modelberth/artifacts"));
      made.add(Artifacts.in(store).list().get(0).artifact().files());
    }
    assertThat(made.get(1)).isEqualTo(made.get(0));
  }

  @ParameterizedTest
  @ValueSource(strings = {"3.5.16", "4.2.0"})
  void springBootReleasesThroughS3ToKServe(String version) throws Exception {
    Project project =
        build("spring-boot", SpringHost.class, JDK_17, "-Dspring-boot.version=" + version);
    try (TestCluster test = new TestCluster();
        Minio minio = Minio.start(folder.resolve("minio"))) {
      test.s3Secret(
          "model-store", minio.endpoint().getAuthority(), Minio.ACCESS_KEY, Minio.SECRET_KEY);
      ProcessBuilder host =
          project.program(
              "--spring.datasource.url=" + Postgres.shared().newDatabase(),
              "--release.store=s3://" + minio.newBucket(),
              "--server.address=127.0.0.1",
              "--server.port=0",
              "--release.api-key=sesame",
              "--release.image=" + Images.LLAMA_CPP,
              "--release.model=" + Checkout.CHAT_MODEL);
      host.environment().putAll(minio.environment());
      host.environment().put("KUBECONFIG", test.kubeconfig().toString());

      assertThat(Ran.process(host, project.folder()).succeeded())
          .contains("(v" + version + ")", "pass: p90", "chat.completion.chunk", "data: [DONE]");
      assertThat(test.workloads()).isEmpty();
    }
  }

  @Test
  void coreRunsWithoutAwsFabric8AndSqlite() throws Exception {
    Project project = build("core-lean", OnPostgresql.class, JDK_17);

    assertThat(project.jars()).noneMatch(jar -> jar.matches(".*(aws|s3|kubernetes|sqlite).*"));
    assertThat(project.run(Postgres.shared().newDatabase(), Checkout.CHAT_MODEL).succeeded())
        .contains("status: deployed");
  }

  @Test
  void theFormattersWorkAlone() throws Exception {
    Project project = build("formatters", FormatChat.class, JDK_17);

    assertThat(project.jars()).noneMatch(jar -> jar.matches("(okhttp|modelberth-(core|stress)).*"));
    assertThat(project.run(RealModel.folder().toString()).succeeded()).contains("step 112");
  }

  @Test
  void theStressCheckWorksAlone() throws Exception {
    Project project = build("stress", StressUrl.class, JDK_17);

    assertThat(project.jars()).noneMatch(jar -> jar.matches("(tokenizers|modelberth-core).*"));
    try (RealModel server = RealModel.serve(folder)) {
      Endpoint endpoint = server.endpoint();
      assertThat(project.run(endpoint.url().toString(), endpoint.model()).succeeded())
          .contains("pass: ");
    }
  }

  /** Makes a project of a POM and one example's source, and builds it. */
  private Project build(String name, Class<?> main, Path jdk, String... options) throws Exception {
    Path project = Files.createTempDirectory(folder, name);
    String source = "src/main/java/" + main.getName().replace('.', '/') + ".java";
    Files.createDirectories(project.resolve(source).getParent());
    Files.copy(EXAMPLES.resolve(source), project.resolve(source));
    Files.copy(EXAMPLES.resolve("consumers/" + name + ".xml"), project.resolve("pom.xml"));

    ProcessBuilder maven =
        new ProcessBuilder(
            "mvn",
            "--batch-mode",
            "--quiet",
            "-Dmaven.repo.local=" + setting("consumers.repository"),
            "-DincludeScope=runtime",
            "compile",
            "org.apache.maven.plugins:maven-dependency-plugin:3.8.1:copy-dependencies");
    maven.command().addAll(List.of(options));
    maven.environment().put("JAVA_HOME", jdk.toString());
    maven.environment().remove("MAVEN_PROJECTBASEDIR");
    Ran.process(maven, project).succeeded();
    return new Project(project, main, jdk);
  }

  private static Path setting(String name) {
    return Path.of(requireNonNull(System.getProperty(name), "Run this with scripts/consumers."));
  }

  private record Project(Path folder, Class<?> main, Path jdk) {
    List<String> jars() throws IOException {
      try (Stream<Path> jars = Files.list(folder.resolve("target/dependency"))) {
        return jars.map(jar -> jar.getFileName().toString()).toList();
      }
    }

    ProcessBuilder program(String... arguments) {
      ProcessBuilder java =
          new ProcessBuilder(
              jdk.resolve("bin/java").toString(),
              "-cp",
              "target/classes:target/dependency/*",
              main.getName());
      java.command().addAll(List.of(arguments));
      return java;
    }

    Ran run(String... arguments) throws Exception {
      return Ran.process(program(arguments), folder);
    }
  }
}
