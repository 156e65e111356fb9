package dev.modelberth.examples;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.GeneralCodingRules.NO_CLASSES_SHOULD_ACCESS_STANDARD_STREAMS;
import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;
import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.base.DescribedPredicate;
import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.domain.JavaModifier;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.Location;
import dev.modelberth.Stages;
import dev.modelberth.fixtures.Checkout;
import dev.modelberth.internal.stages.StageKeys;
import java.lang.reflect.Field;
import java.nio.file.Files;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Holds the rules in docs/architecture.md. */
class ArchitectureTest {
  private static final String ROOT = "dev.modelberth";
  private static final String FRONT_DOOR = "";

  /**
   * What each part may use, besides itself and {@code internal}. The front door may use any part
   * here.
   */
  private static final Map<String, Set<String>> MAY_USE =
      Map.ofEntries(
          uses("internal"),
          uses("internal.base"),
          uses("replies", "chat", "score", "format", "stress"),
          uses("calibration", "quantize", "source", "store", "score", "format"),
          uses("fidelity", "score", "format", "inference", "stress"),
          uses("format"),
          uses("inference"),
          uses("stress", "inference"),
          uses("pipeline"),
          uses("arena"),
          uses("source", "format", "inference"),
          uses("store"),
          uses("submission", "format", "inference"),
          uses("quantize", "source", "store"),
          uses("deploy", "quantize", "source", "store", "inference"),
          uses("upload", "pipeline", "quantize", "store"),
          uses("score", "format", "inference"),
          uses("chat", "score", "format", "inference"),
          uses("record", "submission", "stress", "format", "inference"),
          uses("route", "chat", "stress"),
          uses("openai", "chat", "format", "inference"),
          uses("registry", "format", "pipeline", "submission", "arena", "route"),
          uses(
              "kubernetes",
              "pipeline",
              "upload",
              "deploy",
              "quantize",
              "source",
              "store",
              "inference"),
          uses("metrics", "pipeline", "chat", "route"),
          uses(
              "internal.sharing",
              "internal.stages",
              "registry",
              "pipeline",
              "deploy",
              "store",
              "inference"),
          uses(
              "serving",
              "route",
              "deploy",
              "pipeline",
              "chat",
              "score",
              "source",
              "store",
              "inference"),
          uses(
              "internal.stages",
              "route",
              "kubernetes",
              "calibration",
              "fidelity",
              "replies",
              "serving",
              "pipeline",
              "upload",
              "deploy",
              "quantize",
              "source",
              "store",
              "submission",
              "chat",
              "score",
              "stress",
              "format",
              "inference",
              "registry"),
          uses(
              "internal.serving",
              "route",
              "replies",
              "internal.stages",
              "internal.sharing",
              "deploy",
              "serving",
              "registry",
              "pipeline",
              "submission",
              "chat",
              "score",
              "source",
              "store",
              "format",
              "inference"),
          uses(
              "internal.lifecycle",
              "internal.stages",
              "internal.sharing",
              "deploy",
              "inference",
              "internal.serving",
              "registry",
              "pipeline",
              "submission",
              "arena",
              "store"),
          uses(
              "internal.records",
              "fidelity",
              "internal.stages",
              "record",
              "store",
              "registry",
              "pipeline",
              "submission",
              "arena",
              "deploy",
              "source",
              "score",
              "stress",
              "format",
              "inference"));

  /** The parts that stand on the front door, and may use everything. */
  private static final Set<String> ON_TOP = Set.of("worker", "testing", "examples");

  private static final JavaClasses ALL =
      new ClassFileImporter().withImportOption(ArchitectureTest::isMainSource).importPackages(ROOT);
  private static final JavaClasses LIBRARY =
      ALL.that(
          DescribedPredicate.describe("are the library", type -> !partOf(type).equals("examples")));

  /** Core's test fixtures are on the class path too, as a jar or as a folder. */
  private static boolean isMainSource(Location location) {
    String source =
        location
            .asURI()
            .toString()
            .replaceFirst(".*/(dev/modelberth/[^$.]*).*", "src/main/java/$1.java");
    return Stream.of("formatters", "stress", "core", "examples")
        .anyMatch(module -> Files.exists(Checkout.root().resolve(module).resolve(source)));
  }

  private static Map.Entry<String, Set<String>> uses(String part, String... others) {
    return Map.entry(part, Set.of(others));
  }

  private static String partOf(JavaClass type) {
    return type.getPackageName()
        .substring(ROOT.length())
        .replaceFirst("^\\.((?:internal\\.)?[^.]*).*", "$1");
  }

  @Test
  void dependenciesPointOneWay() {
    Set<String> wrong = new TreeSet<>();
    for (JavaClass type : ALL) {
      type.getDirectDependenciesFromSelf().stream()
          .map(dependency -> dependency.getTargetClass().getBaseComponentType())
          .filter(
              target -> target.getName().startsWith(ROOT) && !mayUse(partOf(type), partOf(target)))
          .forEach(target -> wrong.add(type.getName() + " -> " + target.getName()));
    }

    assertThat(ALL.stream().map(ArchitectureTest::partOf)).containsAll(MAY_USE.keySet());
    assertThat(wrong).isEmpty();
  }

  private static boolean mayUse(String from, String to) {
    if (from.equals(to) || to.equals("internal") || to.equals("internal.base")) {
      return true;
    } else if (ON_TOP.contains(from)) {
      return !to.equals("examples");
    }
    return from.equals(FRONT_DOOR)
        ? MAY_USE.containsKey(to)
        : MAY_USE.getOrDefault(from, Set.of()).contains(to);
  }

  @Test
  void theRootPackageHoldsOnlyTheFacade() {
    assertThat(
            LIBRARY.stream()
                .filter(type -> partOf(type).equals(FRONT_DOOR) && type.isTopLevelClass()))
        .filteredOn(type -> !type.getSimpleName().equals("package-info"))
        .isNotEmpty()
        .allMatch(ArchitectureTest::isApi);
  }

  @Test
  void theBuiltInStagesReachNoMoreThanAHostsOwn() throws ReflectiveOperationException {
    noClasses()
        .that()
        .resideInAPackage(ROOT + ".internal.stages")
        .should()
        .dependOnClassesThat()
        .resideInAnyPackage(
            ROOT + ".registry.internal", ROOT + ".internal.serving", ROOT + ".internal.sharing")
        .check(LIBRARY);
    for (Field key : StageKeys.class.getFields()) {
      assertThat(Stages.class.getField(key.getName()).get(null)).isSameAs(key.get(null));
    }
  }

  @ParameterizedTest
  @CsvSource({
    "software.amazon.., dev.modelberth.store.s3..",
    "io.fabric8.., dev.modelberth.kubernetes..",
    "ai.djl.., dev.modelberth.format..",
    "io.micrometer.., dev.modelberth.metrics..",
    "java.sql.., dev.modelberth.registry.."
  })
  void aLibraryThatAHostMayExcludeIsUsedInOnePlace(String library, String place) {
    noClasses()
        .that()
        .resideOutsideOfPackage(place)
        .should()
        .dependOnClassesThat()
        .resideInAPackage(library)
        .check(LIBRARY);
  }

  @Test
  void theExamplesUseOnlyThePublicApi() {
    noClasses()
        .that()
        .resideInAPackage(ROOT + ".examples..")
        .should()
        .dependOnClassesThat()
        .resideInAPackage(ROOT + "..internal..")
        .check(ALL);
  }

  @Test
  void onlyTheWorkerPrintsOrExits() {
    JavaClasses guests =
        LIBRARY.that(
            DescribedPredicate.describe(
                "are not the worker", type -> !partOf(type).equals("worker")));

    NO_CLASSES_SHOULD_ACCESS_STANDARD_STREAMS.check(guests);
    noClasses()
        .should()
        .callMethod(System.class, "exit", int.class)
        .orShould()
        .callMethod(Runtime.class, "addShutdownHook", Thread.class)
        .check(guests);
  }

  @Test
  void publicSignaturesShowNoInternalTypeAndALibraryTypeOnlyOnABuilder() {
    Set<String> wrong = new TreeSet<>();
    LIBRARY.stream()
        .filter(ArchitectureTest::isApi)
        .forEach(
            type ->
                typesShownBy(type)
                    .filter(shown -> !mayShow(type, shown.getPackageName()))
                    .forEach(shown -> wrong.add(type.getName() + " shows " + shown.getName())));

    assertThat(LIBRARY.stream().filter(ArchitectureTest::isApi).map(JavaClass::getSimpleName))
        .contains("Modelberth");
    assertThat(wrong).isEmpty();
  }

  private static boolean isApi(JavaClass type) {
    return type.getModifiers().contains(JavaModifier.PUBLIC)
        && !type.getPackageName().contains(".internal")
        && type.getEnclosingClass().map(ArchitectureTest::isApi).orElse(true);
  }

  private static Stream<JavaClass> typesShownBy(JavaClass type) {
    return Stream.concat(
        type.getMembers().stream()
            .filter(member -> member.getModifiers().contains(JavaModifier.PUBLIC))
            .flatMap(member -> member.getAllInvolvedRawTypes().stream()),
        type.getRawInterfaces().stream());
  }

  private static boolean mayShow(JavaClass type, String shown) {
    if (shown.startsWith(ROOT)) {
      return !shown.contains(".internal");
    }
    boolean adapter = type.getSimpleName().endsWith("Builder") || partOf(type).equals("metrics");
    return shown.startsWith("java") || (adapter && !shown.startsWith("com.fasterxml"));
  }

  @ParameterizedTest
  @ValueSource(strings = {"source", "quantize"})
  void noCircleRunsThroughThePackagesThatReadAndWriteWeights(String part) {
    String api = ROOT + "." + part;
    slices().matching(api + ".internal.(*)..").should().beFreeOfCycles().check(LIBRARY);
    for (JavaClass type : LIBRARY.getPackage(api).getClasses()) {
      type.getDirectDependenciesFromSelf().stream()
          .map(dependency -> dependency.getTargetClass())
          .filter(used -> used.getPackageName().startsWith(api + ".internal"))
          .forEach(
              used ->
                  assertThat(used.getTransitiveDependenciesFromSelf())
                      .as("%s, which %s uses", used.getName(), type.getName())
                      .noneMatch(dependency -> dependency.getTargetClass().equals(type)));
    }
    assertThat(LIBRARY.getPackage(ROOT + ".quantize").getClasses())
        .filteredOn(JavaClass::isTopLevelClass)
        .extracting(JavaClass::getSimpleName)
        .isSubsetOf("Quantizer", "QuantizationPlan", "Recipe", "package-info");
  }
}
