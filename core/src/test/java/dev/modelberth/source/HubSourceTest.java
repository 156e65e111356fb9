package dev.modelberth.source;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.modelberth.fixtures.LoopbackHub;
import dev.modelberth.fixtures.LoopbackHub.Listing;
import dev.modelberth.fixtures.TinyModels;
import dev.modelberth.fixtures.TinyModels.Family;
import dev.modelberth.source.internal.files.ModelFiles;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Finding a repository and its files, against a stand-in Hub. */
class HubSourceTest {
  private static final String REPOSITORY = "acme/tiny";

  @TempDir Path folder;
  @AutoClose private final LoopbackHub hub = LoopbackHub.start();
  @AutoClose private final HubSource source = hub.source();

  @BeforeEach
  void serveModel() {
    hub.serve(REPOSITORY, TinyModels.of(Family.LLAMA).shards(2).write(folder));
  }

  @ParameterizedTest
  @EnumSource
  void findsEveryFileAndHashHoweverLittleAMirrorLists(Listing listing) throws IOException {
    hub.listing(listing);

    ModelSnapshot snapshot = source.resolve(REPOSITORY);

    assertThat(snapshot.commit()).contains(hub.commit(REPOSITORY));
    assertThat(ModelFiles.all(snapshot)).containsExactlyInAnyOrder(folder.toFile().list());
    for (String name : snapshot.fileNames()) {
      assertThat(snapshot.file(name).expectedHash()).hasSize(name.endsWith("tensors") ? 64 : 40);
      assertThat(snapshot.read(name)).isEqualTo(Files.readAllBytes(folder.resolve(name)));
    }
  }

  @Test
  void readsThePinnedCommitAndOnlyTheHeaders() {
    ModelInfo info = ModelInfo.of(source.resolve(REPOSITORY));

    assertThat(info).isEqualTo(ModelInfo.of(ModelSource.local().resolve(folder.toString())));
    assertThat(hub.bytesServed()).isLessThan(8_000);
    assertThat(hub.requests().stream().skip(1))
        .isNotEmpty()
        .allMatch(request -> request.contains("/resolve/" + hub.commit(REPOSITORY) + "/"));
  }

  @Test
  void fetchesConfigsAndHeadersOnce() {
    ModelSnapshot snapshot = source.resolve(REPOSITORY);
    ModelInfo.of(snapshot);
    List<String> before = hub.requests();

    ModelInfo.of(snapshot);

    assertThat(hub.requests()).isEqualTo(before);
  }

  @Test
  void followsThePagesOfATree() {
    hub.listing(Listing.NAMES_AND_TREE)
        .fault(
            exchange -> {
              if (!"recursive=true".equals(exchange.getRequestURI().getQuery())) {
                return false;
              }
              exchange.getResponseHeaders().set("Link", "<?cursor=2>; rel=\"next\"");
              exchange.sendResponseHeaders(200, 2);
              exchange.getResponseBody().write(new byte[] {'[', ']'});
              return true;
            });

    assertThat(source.resolve(REPOSITORY).file("config.json").expectedHash()).isNotNull();
    assertThat(hub.requests()).noneMatch(request -> request.startsWith("HEAD"));
  }

  @ParameterizedTest
  @EnumSource(names = {"FULL", "NONE"})
  void namesAMissingRepositoryOrRevision(Listing listing) {
    hub.listing(listing);

    assertThatThrownBy(() -> source.resolve("acme/absent"))
        .isInstanceOf(ModelNotFoundException.class)
        .hasMessageContainingAll("acme/absent was not found", "HF_TOKEN");
    assertThatThrownBy(() -> source.resolve(REPOSITORY, "v2"))
        .isInstanceOf(ModelNotFoundException.class)
        .hasMessageContaining("no revision \"v2\"");
  }

  @ParameterizedTest
  @ValueSource(ints = {401, 403})
  void namesAGatedRepositoryWhoseListingIsPublic(int status) {
    hub.fault(
        exchange -> {
          boolean file = exchange.getRequestURI().getPath().contains("/resolve/");
          if (file) {
            LoopbackHub.refuse(exchange, status, "GatedRepo");
          }
          return file;
        });

    assertThatThrownBy(() -> ModelInfo.of(source.resolve(REPOSITORY)))
        .isInstanceOf(ModelAccessException.class)
        .hasMessageContainingAll(REPOSITORY, "is gated", "HF_TOKEN");
    assertThat(hub.requests()).hasSize(2);
    assertThat(source.exists(REPOSITORY)).isFalse();
  }

  @Test
  void saysThatATokenWasRefusedWithoutShowingIt() {
    hub.fault(
        exchange -> {
          exchange
              .getResponseHeaders()
              .set("X-Error-Message", "Invalid credentials in Authorization header");
          exchange.sendResponseHeaders(401, -1);
          return true;
        });

    try (HubSource withToken = hub.sourceBuilder().token("hf_made_up").build()) {
      assertThatThrownBy(() -> withToken.resolve(REPOSITORY))
          .isInstanceOf(ModelAccessException.class)
          .hasMessageContaining("refused the token")
          .hasMessageNotContaining("hf_made_up");
    }
  }

  @Test
  void saysWhetherAQuantizedTwinExistsButNeverGuessesDuringAnOutage() {
    assertThat(source.exists(REPOSITORY + "-W4A16")).isFalse();
    hub.serve(REPOSITORY + "-W4A16", folder);
    assertThat(source.exists(REPOSITORY + "-W4A16")).isTrue();

    hub.fault(
        exchange -> {
          exchange.sendResponseHeaders(503, -1);
          return true;
        });
    assertThatThrownBy(() -> source.exists(REPOSITORY + "-W4A16"))
        .isInstanceOf(ModelReadException.class)
        .hasMessageContaining("503");
  }

  @ParameterizedTest
  @ValueSource(strings = {"", "a/b/c", "../a", "a/..", "a b", "a/b?x=1", "a/b#c"})
  void refusesANameThatIsNoRepositoryWithoutAsking(String name) {
    assertThatThrownBy(() -> source.resolve(name)).isInstanceOf(ModelNotFoundException.class);
    assertThat(hub.requests()).isEmpty();
  }

  @Test
  void takesTheEndpointAndTheFirstTokenFromTheEnvironment(@TempDir Path home) throws IOException {
    Files.writeString(home.resolve("token"), "from_file\r\n");
    List<String> sent = new CopyOnWriteArrayList<>();
    hub.fault(exchange -> !sent.add(exchange.getRequestHeaders().getFirst("Authorization")));

    for (String token : List.of("from_variable", "")) {
      Map<String, String> variables =
          Map.of("HF_ENDPOINT", hub.url() + "/", "HF_HOME", home.toString(), "HF_TOKEN", token);
      try (HubSource configured = HubSource.builder().environment(variables).build()) {
        configured.resolve(REPOSITORY);
      }
    }

    assertThat(sent).containsExactly("Bearer from_variable", "Bearer from_file");
  }

  @Test
  void prefersAFolderToTheHub() {
    try (ModelSource either = new FolderOrHub(ModelSource.local(), hub::source)) {
      assertThat(either.resolve(folder.toString()).commit()).isEmpty();
      assertThatThrownBy(() -> either.resolve("./absent")).hasMessageContaining("no folder");
      assertThat(hub.requests()).isEmpty();
      assertThat(either.resolve(REPOSITORY).commit()).isPresent();
    }
  }
}
