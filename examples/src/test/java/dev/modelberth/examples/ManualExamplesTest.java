package dev.modelberth.examples;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.modelberth.fixtures.Checkout;
import java.io.ByteArrayOutputStream;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import javax.tools.ToolProvider;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Compiles the tutorial, and the Java example that opens each other page. */
class ManualExamplesTest {
  private static final Path DOCS = Checkout.root().resolve("docs");
  private static final Path TUTORIAL = DOCS.resolve("tutorial.md");
  private static final String CLASS_PATH = System.getProperty("java.class.path");

  /** An example may use these without saying where they come from. */
  private static final String PAGE =
      """
      %s
      import static dev.modelberth.stress.Percentile.*;
      import static java.util.concurrent.TimeUnit.*;
      import java.net.URI;
      import java.nio.file.*;
      import java.time.*;
      import java.util.*;

      class %s {
        Modelberth berth;
        Submission submission;
        Pipeline release;
        String id;
        String submissionId;
        Path modelFolder;
        Conversation conversation;
        ArtifactStore store;
        Artifact artifact;
        Deployer deployer;
        javax.sql.DataSource pool;
        java.util.concurrent.ScheduledExecutorService scheduler;

        void example() throws Exception {
          %s
        }
      }
      """;

  @TempDir Path folder;

  @Test
  void theFirstExampleOfEveryPageCompiles() throws IOException {
    List<Path> sources = new ArrayList<>();
    try (Stream<Path> files = Files.list(DOCS)) {
      for (Path page :
          files.filter(Files::isRegularFile).filter(file -> !file.equals(TUTORIAL)).toList()) {
        String name = page.getFileName().toString().replaceAll("\\W", "_");
        for (String example : blocks(page, "java").stream().limit(1).toList()) {
          sources.add(write(name, PAGE.formatted(importsOfTheApi(), name, example)));
        }
      }
    }

    assertThat(sources).hasSizeGreaterThan(10);
    assertThat(errorsIn(sources)).isEmpty();
  }

  @Test
  void theTutorialCompilesAndHasTheProjectThatTheConsumerCheckBuilds() throws IOException {
    String project = Files.readString(Checkout.root().resolve("examples/consumers/core.xml"));

    assertThat(errorsIn(tutorial())).isEmpty();
    assertThat(project.replace("core-host", "releases"))
        .containsIgnoringWhitespaces(blocks(TUTORIAL, "xml").get(0));
  }

  @Test
  @Tag("integration")
  void theTutorialPassesItsGateAndThenMissesIt() throws Exception {
    assertThat(errorsIn(tutorial())).isEmpty();

    assertThat(release("200"))
        .containsSubsequence("upload succeeded", "brevity succeeded", "Tokyo");
    assertThat(release("5")).containsSubsequence("upload reused", "gate-longest-reply rejected");
    assertThat(Servers.under(folder)).isEmpty();
  }

  private String release(String limit) throws Exception {
    String java = Path.of(System.getProperty("java.home"), "bin", "java").toString();
    String classPath = folder + File.pathSeparator + CLASS_PATH;
    return Ran.process(new ProcessBuilder(java, "-cp", classPath, "Release", limit), folder)
        .succeeded();
  }

  private List<Path> tutorial() throws IOException {
    List<String> classes = blocks(TUTORIAL, "java");
    return List.of(write("Brevity", classes.get(0)), write("Release", classes.get(1)));
  }

  private String errorsIn(List<Path> sources) {
    ByteArrayOutputStream errors = new ByteArrayOutputStream();
    Stream<String> options = Stream.of("-proc:none", "-cp", CLASS_PATH, "-d", folder.toString());
    String[] arguments =
        Stream.concat(options, sources.stream().map(Path::toString)).toArray(String[]::new);
    int exit = ToolProvider.getSystemJavaCompiler().run(null, errors, errors, arguments);
    return exit == 0 ? "" : errors.toString(UTF_8);
  }

  private Path write(String type, String source) throws IOException {
    return Files.writeString(folder.resolve(type + ".java"), source);
  }

  private static String importsOfTheApi() {
    return Stream.of(
            "*",
            "arena.*",
            "chat.*",
            "deploy.*",
            "format.*",
            "inference.*",
            "kubernetes.*",
            "openai.*",
            "pipeline.*",
            "route.*",
            "quantize.*",
            "record.*",
            "replies.*",
            "score.*",
            "source.*",
            "store.*",
            "store.s3.*",
            "stress.*",
            "submission.*")
        .map(name -> "import dev.modelberth." + name + ";")
        .collect(Collectors.joining());
  }

  static List<String> blocks(Path page, String language) throws IOException {
    return Pattern.compile("```" + language + "\n(.*?)```", Pattern.DOTALL)
        .matcher(Files.readString(page))
        .results()
        .map(block -> block.group(1))
        .toList();
  }
}
