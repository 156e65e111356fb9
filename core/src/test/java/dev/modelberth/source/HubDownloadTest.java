package dev.modelberth.source;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.sun.net.httpserver.HttpExchange;
import dev.modelberth.fixtures.LoopbackHub;
import dev.modelberth.fixtures.LoopbackHub.Listing;
import dev.modelberth.source.internal.files.FileVerifier;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Reading a file through the faults of networks and mirrors, against a stand-in Hub. */
@Timeout(30)
class HubDownloadTest {
  private static final String REPOSITORY = "acme/tiny";
  private static final String FILE = "model.safetensors";

  @TempDir Path folder;
  @AutoClose private final LoopbackHub hub = LoopbackHub.start();
  @AutoClose private final HubSource source = hub.sourceBuilder().token("hf_made_up").build();
  private final byte[] content = new byte[100_000];
  private final AtomicInteger calls = new AtomicInteger();
  private ModelSnapshot snapshot;

  @BeforeEach
  void serveFile() throws IOException {
    new Random(1).nextBytes(content);
    Files.write(folder.resolve(FILE), content);
    hub.serve(REPOSITORY, folder);
    snapshot = source.resolve(REPOSITORY);
  }

  @Test
  void goesOnFromTheByteItReachedAsLongAsItMakesProgress() {
    hub.fault(exchange -> sendPart(exchange, 10_000));

    assertThat(snapshot.read(FILE)).isEqualTo(content);
    assertThat(hub.requests()).hasSize(1 + 10);
  }

  /** huggingface/huggingface_hub#3778: the whole file was appended to the part already read. */
  @Test
  void skipsWhatItHasWhenARangeIsAnsweredWithTheWholeFile() {
    hub.fault(
        exchange -> {
          if (calls.getAndIncrement() == 0) {
            return sendPart(exchange, 30_000);
          }
          exchange.sendResponseHeaders(200, content.length);
          exchange.getResponseBody().write(content);
          return true;
        });

    assertThat(read(5_000, 60_000)).isEqualTo(Arrays.copyOfRange(content, 5_000, 65_000));
  }

  /** huggingface/huggingface_hub#2511: asking for the rest of a complete file drew a 416. */
  @Test
  void asksForNothingOnceAFileIsComplete() {
    FileVerifier verifier = FileVerifier.of(snapshot, FILE);
    verifier.update(0, content, 0, content.length);
    verifier.finish();

    assertThat(read(content.length, 0)).isEmpty();
    assertThat(hub.requests()).hasSize(1);
  }

  /** huggingface/huggingface_hub#4739: a mirror sends its clients on to the Hub. */
  @Test
  void followsAMirrorToAnotherHostAndKeepsTheTokenFromIt() {
    List<String> tokens = new CopyOnWriteArrayList<>();
    hub.listing(Listing.NAMES).fault(exchange -> !tokens.add(authorization(exchange)));
    try (LoopbackHub mirror = LoopbackHub.start();
        HubSource viaMirror = mirror.sourceBuilder().token("hf_made_up").build()) {
      mirror.fault(
          exchange ->
              authorization(exchange).equals("Bearer hf_made_up")
                  && redirect(exchange, hub.url() + exchange.getRequestURI()));

      ModelSnapshot redirected = viaMirror.resolve(REPOSITORY);

      assertThat(redirected.file(FILE)).isEqualTo(snapshot.file(FILE));
      assertThat(redirected.read(FILE)).isEqualTo(content);
      assertThat(tokens).containsOnly("null");
    }
  }

  @Test
  void usesASignedAddressUntilItExpires() {
    AtomicInteger signature = new AtomicInteger();
    hub.fault(
        exchange -> {
          String query = exchange.getRequestURI().getQuery();
          if (query == null) {
            calls.incrementAndGet();
            return redirect(exchange, "?signature=" + signature);
          }
          return !query.equals("signature=" + signature) && answer(exchange, 403);
        });

    read(0, 10);
    read(10, 10);
    assertThat(calls).hasValue(1);
    signature.incrementAndGet();
    assertThat(read(20, 10)).isEqualTo(Arrays.copyOfRange(content, 20, 30));
    assertThat(calls).hasValue(2);
  }

  @Test
  void takesSizeAndHashFromTheRedirectItself() {
    hub.listing(Listing.NAMES)
        .fault(
            exchange -> {
              exchange.getResponseHeaders().set("X-Linked-Size", "7");
              exchange.getResponseHeaders().set("X-Linked-Etag", '"' + "a".repeat(64) + '"');
              return exchange.getRequestMethod().equals("HEAD") && redirect(exchange, "/storage");
            });

    assertThat(source.resolve(REPOSITORY).file(FILE))
        .isEqualTo(new ModelFile(FILE, 7, "a".repeat(64)));
  }

  @Test
  void givesUpOnALoopOfRedirects() {
    hub.fault(exchange -> redirect(exchange, "/again"));

    assertThatThrownBy(() -> read(0, 10)).hasMessageContaining("more than 10 times");
  }

  @Test
  void retriesServerErrorsAndThenNamesTheLast() {
    hub.fault(exchange -> calls.incrementAndGet() < 3 && answer(exchange, 502));
    assertThat(read(0, 10)).hasSize(10);

    hub.fault(exchange -> answer(exchange, 503));
    assertThatThrownBy(() -> read(10, 10))
        .isInstanceOf(ModelReadException.class)
        .hasMessageContainingAll(FILE, REPOSITORY, "503");
    assertThat(hub.requests()).hasSize(1 + 3 + 3);
  }

  @ParameterizedTest
  @CsvSource({"RateLimit, '\"resolvers\";r=0;t=1'", "Retry-After, 1"})
  void waitsOutARateLimit(String header, String value) {
    long lifted = System.nanoTime() + TimeUnit.MILLISECONDS.toNanos(900);
    hub.fault(
        exchange -> {
          exchange.getResponseHeaders().set(header, value);
          return System.nanoTime() < lifted && answer(exchange, 429);
        });

    assertThat(read(0, 10)).hasSize(10);
  }

  @Test
  void refusesToWaitForHours() {
    hub.fault(
        exchange -> {
          exchange.getResponseHeaders().set("Retry-After", "7200");
          return answer(exchange, 429);
        });

    assertThatThrownBy(() -> read(0, 10)).hasMessageContainingAll("rate limit", "7200 s");
  }

  @Test
  void dropsAConnectionThatStalls() {
    hub.fault(exchange -> calls.getAndIncrement() == 0 && sendPart(exchange, 500) && hang());

    try (HubSource impatient = hub.sourceBuilder().stallTimeout(Duration.ofMillis(300)).build()) {
      assertThat(impatient.resolve(REPOSITORY).read(FILE, 0, 1000))
          .isEqualTo(Arrays.copyOf(content, 1000));
    }
  }

  @Test
  void stopsAStalledReadWhenItsThreadIsInterrupted() throws InterruptedException {
    CountDownLatch asked = new CountDownLatch(1);
    hub.fault(
        exchange -> {
          asked.countDown();
          return hang();
        });
    FutureTask<byte[]> reading = new FutureTask<>(() -> snapshot.read(FILE));
    Thread reader = new Thread(reading);
    reader.start();
    asked.await();

    reader.interrupt();

    assertThatThrownBy(() -> reading.get(10, TimeUnit.SECONDS))
        .hasCauseInstanceOf(ModelReadException.class);
    assertThat(hub.requests()).hasSize(2);
  }

  @Test
  void refusesARangeThatStartsLateOrAFileOfAnotherSize() {
    for (String range : List.of("bytes 5-14/100000", "bytes 0-9/99999")) {
      hub.fault(
          exchange -> {
            exchange.getResponseHeaders().set("Content-Range", range);
            exchange.sendResponseHeaders(206, 10);
            exchange.getResponseBody().write(content, 0, 10);
            return true;
          });

      assertThatThrownBy(() -> read(0, 10)).hasMessageMatching(".*(another range|99999 bytes).*");
    }
  }

  @Test
  void findsOneFlippedBitAndDoesNotRememberIt() throws IOException {
    content[77_777] ^= 1;
    Files.write(folder.resolve(FILE), content);
    assertThatThrownBy(() -> snapshot.read(FILE))
        .isInstanceOf(ModelReadException.class)
        .hasMessageContainingAll(FILE, "corrupt", snapshot.file(FILE).expectedHash());

    content[77_777] ^= 1;
    Files.write(folder.resolve(FILE), content);
    assertThat(snapshot.read(FILE)).isEqualTo(content);
  }

  @Test
  void verifiesByFetchingOnlyWhatItWasNotFed() {
    FileVerifier verifier = FileVerifier.of(snapshot, FILE);

    verifier.update(100, content, 100, 50_000);
    verifier.update(40_000, content, 40_000, 30_000);
    verifier.update(0, content, 0, 10);
    verifier.finish();

    assertThat(hub.bytesServed()).isEqualTo(100 + 30_000);
  }

  @Test
  void readsNothingOnceClosed() {
    source.close();

    assertThatThrownBy(() -> snapshot.read(FILE)).hasMessageContaining("closed");
  }

  private byte[] read(long offset, int length) {
    return snapshot.read(FILE, offset, length);
  }

  /** Promises the whole range, and sends only its start. */
  private boolean sendPart(HttpExchange exchange, int most) throws IOException {
    int[] range =
        Arrays.stream(exchange.getRequestHeaders().getFirst("Range").substring(6).split("-"))
            .mapToInt(Integer::parseInt)
            .toArray();
    int length = range[1] - range[0] + 1;
    exchange
        .getResponseHeaders()
        .set("Content-Range", "bytes %d-%d/%d".formatted(range[0], range[1], content.length));
    exchange.sendResponseHeaders(206, length);
    exchange.getResponseBody().write(content, range[0], Math.min(most, length));
    exchange.getResponseBody().flush();
    return true;
  }

  /** Until the Hub is closed. */
  private static boolean hang() {
    try {
      new CountDownLatch(1).await();
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
    return true;
  }

  private static String authorization(HttpExchange exchange) {
    return String.valueOf(exchange.getRequestHeaders().getFirst("Authorization"));
  }

  private static boolean redirect(HttpExchange exchange, String location) throws IOException {
    exchange.getResponseHeaders().set("Location", location);
    return answer(exchange, 302);
  }

  private static boolean answer(HttpExchange exchange, int status) throws IOException {
    exchange.sendResponseHeaders(status, -1);
    return true;
  }
}
