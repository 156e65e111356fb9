package dev.modelberth.examples.arena;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.modelberth.Modelberth;
import dev.modelberth.Pipeline;
import dev.modelberth.fixtures.SampleRecord;
import dev.modelberth.fixtures.TinyModels;
import dev.modelberth.pipeline.Run;
import dev.modelberth.pipeline.Stage;
import dev.modelberth.pipeline.StageKey;
import dev.modelberth.record.SubmissionRecord;
import dev.modelberth.rig.StandInServers;
import dev.modelberth.submission.Submission;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.Semaphore;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What a visitor sees in a real browser, with stand-in model servers. */
@Tag("integration")
class VisitorTest {
  @TempDir static Path profile;
  @AutoClose static Chromium browser;

  @TempDir Path home;
  final StandInServers servers = new StandInServers();
  Modelberth berth;
  Site site;
  Submission model;

  @BeforeAll
  static void startTheBrowser() throws IOException {
    browser = Chromium.start(profile);
  }

  @BeforeEach
  void startTheSite() throws IOException {
    model = Submission.of(TinyModels.llama(home.resolve("tiny")).toString()).build();
    openHost();
  }

  @AfterEach
  void stop() {
    site.close();
    berth.close();
    servers.close();
    assertThat(browser.errors()).isEmpty();
  }

  @Test
  void aChatKeepsItsFocusOutlastsAReloadAndConfirmsATie() {
    openABattle();

    send("Hello");
    browser.waitUntil("document.querySelector('.round:not(.waiting)')");
    assertThat(browser.evaluate("document.activeElement.id").asText()).isEqualTo("message");
    browser.open(site.url());
    browser.open(site.url().resolve("battle"));
    browser.click(".votes [value=tie]");

    browser.waitUntil("document.querySelector('.tie').checkVisibility()");
    assertThat(browser.texts(".said, .tie"))
        .containsExactly("Hello", "You voted for a tie. The chat goes on from the first reply.");
    assertThat(browser.evaluate("document.activeElement.id").asText()).isEqualTo("message");
    browser.evaluate("history.back()");
    browser.waitUntil("document.querySelector('header p')?.textContent.startsWith('1 blind vote')");
  }

  @Test
  void aBlankOrLongMessageIsNotSentAndIsNotCut() {
    openABattle();

    send("   ");
    assertThat(browser.texts("#notice")).containsExactly("Type a message first.");
    send("x".repeat(2500));

    assertThat(browser.texts("#notice").get(0)).startsWith("That is 2500 characters.");
    assertThat(browser.texts(".round")).isEmpty();
  }

  @Test
  void aHungServerAndALostConnectionAreExplainedAndTheMessageIsKept() {
    openABattle();
    servers.beforeReply = new Semaphore(0)::acquire;

    send("Hello");
    browser.waitUntil("notice.textContent.includes('took too long')");
    site.close();
    browser.click("#ask button");

    browser.waitUntil("notice.textContent.includes('be reached')");
    assertThat(browser.evaluate("message.value").asText()).isEqualTo("Hello");
  }

  @Test
  void aFailedReleaseIsCalledFailed() {
    berth.submit(model, serving("broken").build()).await();
    browser.open(site.url().resolve("battle"));

    send("Hello");

    browser.waitUntil("notice.textContent");
    assertThat(browser.texts("#notice").get(0))
        .contains("tiny_v1 has failed", "The image is broken.")
        .doesNotContain("yet");
  }

  @Test
  void aPageUpdatesInPlaceAndTellsARunningStageFromAnInterruptedOne() throws IOException {
    Semaphore go = new Semaphore(0);
    Stage<String> slow =
        Stage.named("slow")
            .produces(StageKey.of("slow", String.class))
            .run(
                context -> {
                  IntStream.range(0, 100).forEach(line -> context.log("line " + line));
                  context.checkpoint("stores the lines");
                  go.acquire();
                  return "";
                });
    Pipeline pipeline = serving("one").stage(slow).build();
    String id = berth.submit(model, pipeline).submissionId();
    await().until(go::hasQueuedThreads);
    site.close();
    berth.close();
    openHost();
    berth.register(pipeline);
    Run run = berth.resume(id);
    await().until(go::hasQueuedThreads);

    browser.open(site.url().resolve("submissions/" + id));
    assertThat(browser.texts(".timeline .number")).endsWith("interrupted", "running");
    browser.evaluate("window.log = document.querySelector('pre'); log.focus(); log.scrollTop = 50");
    go.release(2);
    run.await();

    browser.waitUntil("document.querySelector('.badge.deployed')");
    assertThat(browser.evaluate("document.activeElement === window.log && log.scrollTop").asInt())
        .isEqualTo(50);
    berth.submissions().redeploy(id, "test").await();
    browser.open(site.url().resolve("submissions/" + id));
    assertThat(browser.texts("h3"))
        .containsExactly("tiny_v1.1 pipeline release", "tiny_v1.2 pipeline release");
  }

  @Test
  void aPhoneShowsEveryFigureAtAReadableSize() {
    openABattle();
    berth.records().importRecord(SubmissionRecord.parse(SampleRecord.text()));
    browser.call(
        "Emulation.setDeviceMetricsOverride",
        Map.of("width", 360, "height", 740, "deviceScaleFactor", 1, "mobile", true));

    browser.open(site.url());
    assertThat(
            browser
                .evaluate(
                    "[...document.querySelectorAll('.battles, .status')].filter(e => e.checkVisibility()).length")
                .asInt())
        .isEqualTo(6);
    assertThat(browser.evaluate("document.querySelector('h1').offsetHeight").asInt())
        .isLessThan(50);
    assertThat(browser.evaluate("document.documentElement.scrollWidth").asInt()).isEqualTo(360);
    browser.open(site.url().resolve("submissions/" + SampleRecord.ID));
    String pixels =
        "(t => parseFloat(getComputedStyle(t).fontSize) * t.getScreenCTM().a)(document.querySelector('.chart text'))";
    assertThat(browser.evaluate(pixels).asDouble()).isGreaterThan(10);
    browser.call("Emulation.clearDeviceMetricsOverride", Map.of());
  }

  private void openHost() throws IOException {
    berth =
        Modelberth.builder().home(home).chats(chat -> chat.deadline(Duration.ofSeconds(3))).open();
    site = Site.start(berth, 0);
  }

  private Pipeline.Builder serving(String image) {
    return Pipeline.builder("release").deploy(servers.deployer(image));
  }

  private void openABattle() {
    berth.submit(model, serving("one").build()).await();
    berth.submit(model, serving("two").build()).await();
    browser.open(site.url().resolve("battle"));
  }

  private static void send(String message) {
    browser.type("#message", message);
    browser.click("#ask button");
  }
}
