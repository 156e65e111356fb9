package dev.modelberth.examples;

import static org.assertj.core.api.Assertions.assertThat;

import dev.modelberth.fixtures.Checkout;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Holds the README and the pages in docs/ to the code. */
class ManualTest {
  private static final Path ROOT = Checkout.root();
  private static final Pattern LINK = Pattern.compile("]\\((?!https?:)([^)#]*)(?:#([^)]*))?\\)");

  @Test
  void theReadmesJavaIsTheExamples() throws IOException {
    List<String> blocks = blocks("java");

    assertThat(blocks).hasSize(2);
    assertThat(example("Quickstart"))
        .containsIgnoringWhitespaces("main(String[] args) {" + blocks.get(0) + "}");
    for (String excerpt : blocks.get(1).split("\n *// \\.\\.\\.\n", -1)) {
      assertThat(example("CustomStage")).containsIgnoringWhitespaces(excerpt);
    }
  }

  @Test
  void theReadmesCoordinatesAreTheConsumerProjects() throws IOException {
    List<String> blocks = blocks("xml");

    assertThat(blocks).hasSize(2);
    assertThat(read("examples/consumers/core.xml")).containsIgnoringWhitespaces(blocks.get(0));
    assertThat(read("examples/consumers/core-lean.xml")).containsIgnoringWhitespaces(blocks.get(1));
  }

  @Test
  void everyLinkLeadsSomewhereAndTheReadmeListsEveryPage() throws IOException {
    List<Path> pages;
    try (Stream<Path> docs = Files.list(ROOT.resolve("docs"))) {
      pages = docs.filter(Files::isRegularFile).toList();
    }
    for (Path page : pages) {
      assertThat(read("README.md")).contains("(docs/" + page.getFileName());
      checkLinks(page);
    }
    checkLinks(ROOT.resolve("README.md"));
  }

  private static void checkLinks(Path page) throws IOException {
    for (MatchResult link : LINK.matcher(Files.readString(page)).results().toList()) {
      Path target = link.group(1).isEmpty() ? page : page.resolveSibling(link.group(1));
      assertThat(target).as("linked from %s", page).exists();
      if (link.group(2) != null) {
        assertThat(anchors(target)).as("%s in %s", link.group(), page).contains(link.group(2));
      }
    }
  }

  private static List<String> anchors(Path page) throws IOException {
    return Files.readAllLines(page).stream()
        .filter(line -> line.startsWith("#"))
        .map(line -> line.toLowerCase(Locale.ROOT).replaceAll("[^\\w -]", "").strip())
        .map(heading -> heading.replace(' ', '-'))
        .toList();
  }

  private static List<String> blocks(String language) throws IOException {
    return ManualExamplesTest.blocks(ROOT.resolve("README.md"), language);
  }

  private static String example(String name) throws IOException {
    return read("examples/src/main/java/dev/modelberth/examples/" + name + ".java");
  }

  private static String read(String file) throws IOException {
    return Files.readString(ROOT.resolve(file));
  }
}
