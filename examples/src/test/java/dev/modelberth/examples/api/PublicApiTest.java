package dev.modelberth.examples.api;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.sun.source.tree.ClassTree;
import com.sun.source.tree.CompilationUnitTree;
import com.sun.source.tree.Tree;
import com.sun.source.util.DocTrees;
import com.sun.source.util.JavacTask;
import com.sun.source.util.TreePath;
import dev.modelberth.fixtures.Checkout;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;
import javax.lang.model.element.Modifier;
import javax.tools.JavaCompiler;
import javax.tools.StandardJavaFileManager;
import javax.tools.ToolProvider;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Holds each module's public API to its {@code api.txt}. */
class PublicApiTest {
  @ParameterizedTest
  @ValueSource(strings = {"formatters", "stress", "core"})
  void nothingIsLostAndEveryAdditionIsInTheDump(String module) throws IOException {
    Path file = Checkout.root().resolve(module).resolve("api.txt");
    String current = ApiDump.of(sources(module));

    assertThat(ApiChanges.breaks(Files.readString(file), current)).isEmpty();
    if (Boolean.getBoolean("api.update")) {
      Files.writeString(file, current);
    }
    assertThat(file)
        .as("What is added is public for good. If it is meant to be, test with -Dapi.update.")
        .hasContent(current);
  }

  @Test
  void aBreakIsToldFromAnAddition() {
    String released =
        """
        interface Store
          abstract void put(String)
          abstract void check()

        final class Recipe
          static Recipe q8()
          int size()
        """;
    String grown =
        released.replace("abstract void check", "void check") + "  int bits()\n\nenum Role\n";
    String broken =
        released
            .replace("  int size()", "  long size()")
            .replace("Store\n", "Store\n  abstract void list()\n");

    assertThat(ApiChanges.breaks(released, grown)).isEmpty();
    assertThat(ApiChanges.breaks(released, broken))
        .containsExactly(
            "interface Store gained abstract void list()", "final class Recipe lost int size()");
    assertThat(ApiChanges.breaks(grown, released)).contains("enum Role is gone or changed");
    assertThat(ApiChanges.breaks("class A : B", "class A : B, C")).isEmpty();
    assertThat(ApiChanges.breaks("class A : B, C", "class A : B"))
        .containsExactly("class A lost supertype C");
  }

  @ParameterizedTest
  @ValueSource(strings = {"formatters", "stress", "core"})
  void everyPublicTypeHasJavadoc(String module) throws IOException {
    JavaCompiler compiler = ToolProvider.getSystemJavaCompiler();
    Map<String, Boolean> documented = new TreeMap<>();
    try (StandardJavaFileManager files = compiler.getStandardFileManager(null, null, UTF_8)) {
      var sources = files.getJavaFileObjectsFromPaths(ApiDump.publicSources(sources(module)));
      JavacTask task = (JavacTask) compiler.getTask(null, files, null, null, null, sources);
      for (CompilationUnitTree unit : task.parse()) {
        publicTypes(new TreePath(unit), unit.getTypeDecls())
            .forEach(
                type ->
                    documented.put(
                        unit.getSourceFile().getName()
                            + ": "
                            + ((ClassTree) type.getLeaf()).getSimpleName(),
                        DocTrees.instance(task).getDocComment(type) != null));
      }
    }

    assertThat(documented).isNotEmpty();
    assertThat(documented.keySet()).allMatch(documented::get, "has Javadoc");
  }

  private static Stream<TreePath> publicTypes(TreePath parent, List<? extends Tree> members) {
    boolean inInterface = parent.getLeaf().getKind() == Tree.Kind.INTERFACE;
    return members.stream()
        .filter(ClassTree.class::isInstance)
        .map(ClassTree.class::cast)
        .filter(type -> inInterface || type.getModifiers().getFlags().contains(Modifier.PUBLIC))
        .flatMap(
            type -> {
              TreePath path = new TreePath(parent, type);
              return Stream.concat(Stream.of(path), publicTypes(path, type.getMembers()));
            });
  }

  private static Path sources(String module) {
    return Checkout.root().resolve(module).resolve("src/main/java");
  }
}
