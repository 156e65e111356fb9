package dev.modelberth.examples.arena;

import static com.github.tomakehurst.wiremock.client.WireMock.get;
import static com.github.tomakehurst.wiremock.client.WireMock.okJson;
import static com.github.tomakehurst.wiremock.client.WireMock.post;
import static com.github.tomakehurst.wiremock.core.WireMockConfiguration.options;
import static org.assertj.core.api.Assertions.assertThat;

import com.github.tomakehurst.wiremock.WireMockServer;
import dev.modelberth.MaintenanceReport.Kind;
import dev.modelberth.Modelberth;
import dev.modelberth.Pipeline;
import dev.modelberth.Standing;
import dev.modelberth.deploy.ExistingServer;
import dev.modelberth.fixtures.SampleRecord;
import dev.modelberth.fixtures.TinyModels;
import dev.modelberth.pipeline.Run;
import dev.modelberth.pipeline.RunResult;
import dev.modelberth.record.RecordField;
import dev.modelberth.record.SubmissionRecord;
import dev.modelberth.rig.StandInServers;
import dev.modelberth.submission.Submission;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpRequest.BodyPublishers;
import java.net.http.HttpResponse;
import java.net.http.HttpResponse.BodyHandlers;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

@Tag("integration")
class SiteTest {
  private static final String MARKUP = "<img src=x onerror=alert(1)>{}&amp;";

  @TempDir Path home;

  /** Tiny models with random weights stand in for SmolLM2, in real llama-servers. */
  @Test
  void aVisitorVotesBlindOnTwoLocalReleasesAndTheVoteSurvivesARestart() throws IOException {
    Contestants contestants =
        new Contestants(
            home,
            TinyModels.llama(home.resolve("tiny")).toString(),
            TinyModels.of(TinyModels.Family.BERT_CLASSIFIER)
                .write(home.resolve("judge"))
                .toString());
    try (Chromium browser = Chromium.start(home.resolve("browser"));
        Modelberth berth = Modelberth.builder().home(home).minRankedBattles(1).open();
        Site site = Site.start(berth, 0)) {
      browser.open(site.url().resolve("battle"));
      send(browser, "Anyone there?");
      browser.waitUntil("notice.textContent.includes('needs two models')");
      browser.evaluate("message.value = ''");
      for (Run run : contestants.enter(berth)) {
        assertThat(run.await()).matches(RunResult::succeeded);
        assertThat(run.followUps()).hasSize(2).allMatch(followUp -> followUp.await().succeeded());
      }

      send(browser, "Hello");
      browser.waitUntil("document.querySelector('.round:not(.waiting)')");
      assertThat(browser.evaluate("document.body.innerHTML").asText())
          .doesNotContain("tiny_v", "Care");
      browser.click(".votes [value=right]");
      browser.waitUntil("document.querySelector('.right.chosen a')");
      String winner = browser.texts(".right h2 a").get(0);

      browser.open(site.url());
      assertThat(browser.texts(".board td a")).hasSize(2).startsWith(winner);
      assertThat(browser.texts(".whisker")).hasSize(2);

      browser.click(".board td a");
      browser.waitUntil("document.querySelector('pre')");
      assertThat(browser.texts(".timeline th"))
          .filteredOn(stage -> !stage.equals("promote"))
          .containsExactlyInAnyOrder("upload", "deploy", "stress", "profile", "safety");
      assertThat(browser.texts(".chart .bar")).hasSize(8);
      assertThat(browser.texts(".chart .dot")).hasSize(3);
      assertThat(browser.texts(".figures section").get(3))
          .contains("%", "of 12 replies judged safe");
      assertThat(browser.errors()).isEmpty();

      ProcessHandle server =
          ProcessHandle.current()
              .descendants()
              .filter(child -> child.info().commandLine().orElse("").contains("--alias tiny_v1"))
              .findAny()
              .orElseThrow();
      server.destroyForcibly();
      server.onExit().join();
      browser.open(site.url().resolve("battle"));
      send(browser, "Still there?");
      browser.waitUntil("notice.textContent.includes('If its server has died')");
      String restarted = berth.maintain().actions(Kind.RESTARTED).get(0).subject();
      berth.submissions().runs(restarted).forEach(Run::await);
      browser.click("#ask button");
      browser.waitUntil("document.querySelectorAll('.round:not(.waiting)').length === 2");

      // The rest need ties, the Hub, an adapter, a GPU, a policy, a label, a slower model and a
      // fidelity check.
      assertThat(berth.records().export("tiny_v1").fieldTexts().keySet())
          .containsAll(
              RecordField.all().stream()
                  .map(RecordField::name)
                  .filter(name -> !name.matches("(fidelity|kl|top_token)_.*"))
                  .filter(
                      name ->
                          !List.of(
                                  "num_ties",
                                  "model_commit",
                                  "base_repo",
                                  "base_commit",
                                  "gpu_counts",
                                  "ineligible_reason",
                                  "is_internal_developer",
                                  "throughput_3p7s")
                              .contains(name))
                  .toList());
    }

    try (Modelberth berth = Modelberth.open(home)) {
      assertThat(contestants.enter(berth))
          .extracting(Run::submissionId)
          .containsExactly("tiny_v1", "tiny_v2");
      assertThat(berth.arena().leaderboard().standings())
          .extracting(Standing::wins)
          .containsExactly(1L, 0L);
    }
  }

  @Test
  void repliesNamesAndMessagesStayText() throws IOException {
    WireMockServer standIn = new WireMockServer(options().bindAddress("127.0.0.1").dynamicPort());
    standIn.start();
    standIn.stubFor(get("/v1/models").willReturn(okJson("{\"data\":[{\"id\":\"m\"}]}")));
    standIn.stubFor(
        post("/v1/completions")
            .willReturn(
                okJson(
                    "{\"choices\":[{\"index\":0,\"finish_reason\":\"stop\",\"text\":\"%s\"}]}"
                        .formatted(MARKUP))));
    Pipeline pipeline =
        Pipeline.builder("stand-in")
            .deploy(ExistingServer.at("http://127.0.0.1:" + standIn.port(), "m"))
            .build();
    Submission submission =
        Submission.of(TinyModels.llama(home.resolve("tiny")).toString())
            .displayName(MARKUP)
            .build();
    try (Chromium browser = Chromium.start(home.resolve("browser"));
        Modelberth berth = Modelberth.open(home);
        Site site = Site.start(berth, 0)) {
      berth.submit(submission, pipeline).await();
      berth.submit(submission, pipeline).await();
      berth.submissions().protect("tiny_v1", "</pre>" + MARKUP);

      browser.open(site.url().resolve("battle"));
      send(browser, MARKUP);
      browser.click(".votes [value=tie]");
      browser.waitUntil("document.querySelector('.round a')");
      assertThat(browser.texts(".said, .reply, .round h2")).hasSize(5).containsOnly(MARKUP);
      browser.open(site.url());
      assertThat(browser.texts(".board td a")).containsExactly(MARKUP, MARKUP);
      browser.open(site.url().resolve("submissions/tiny_v1"));
      assertThat(browser.texts("h1")).containsExactly(MARKUP);
      assertThat(browser.texts("pre").get(0)).contains("</pre>" + MARKUP);
      assertThat(browser.texts("img")).isEmpty();
      assertThat(browser.errors()).isEmpty();
    } finally {
      standIn.stop();
    }
  }

  @Test
  void theRoutesPageFollowsAPromotionFromItsFirstStepToItsEnd() throws IOException {
    try (StandInServers servers = new StandInServers();
        Chromium browser = Chromium.start(home.resolve("browser"));
        Modelberth berth = Modelberth.open(home);
        Site site = Site.start(berth, 0)) {
      Pipeline pipeline =
          Pipeline.builder("stand-in")
              .deploy(servers.deployer(MARKUP))
              .promote("guide", p -> p.steps(30).untilApproved())
              .build();
      berth
          .submit(
              Submission.of(TinyModels.llama(home.resolve("tiny")).toString()).build(), pipeline)
          .await();
      browser.open(site.url().resolve("routes"));

      browser.click("button[value=releases]");
      browser.waitUntil("document.querySelector('.badge')?.innerText === 'promoting: step 1 of 1'");
      assertThat(browser.texts(".sides p"))
          .containsExactly("70% stable\ntiny_v1", "30% candidate\ntiny_v2");
      browser.click("button[value=replies]");
      browser.waitUntil(
          "[...document.querySelectorAll('.replies td')].some(cell => cell.innerText === '1')");
      assertThat(browser.texts("output").get(0)).endsWith(MARKUP);
      berth.routes().rollback("guide", MARKUP);

      browser.waitUntil("document.querySelectorAll('.sides p').length === 1");
      assertThat(browser.texts("li").get(0)).endsWith("host: " + MARKUP);
      assertThat(browser.errors()).isEmpty();
    }
  }

  @Test
  void servesAnImportedRecordAndRefusesBadRequests() throws Exception {
    try (Modelberth berth = Modelberth.open(home);
        Site site = Site.start(berth, 0)) {
      berth.records().importRecord(SubmissionRecord.parse(SampleRecord.text()));
      URI page = site.url().resolve("submissions/" + SampleRecord.ID);
      URI votes = site.url().resolve("api/votes");

      assertThat(fetch(HttpRequest.newBuilder(page)).body()).contains("from its imported record");
      assertThat(fetch(HttpRequest.newBuilder(URI.create(page + ".txt"))).body())
          .isEqualTo(SampleRecord.text());
      assertThat(fetch(HttpRequest.newBuilder(URI.create(page + "0"))).statusCode()).isEqualTo(404);
      assertThat(fetch(posting(votes, "text/plain", "{}")).body()).contains("a POST of JSON");
      assertThat(fetch(posting(votes, "application/json", "{")).statusCode()).isEqualTo(400);
      assertThat(
              fetch(posting(votes, "application/json", "{\"id\":\"x\",\"winner\":\"tie\"}")).body())
          .contains("There is no battle x");
    }
  }

  private static void send(Chromium browser, String message) {
    browser.type("#message", message);
    browser.click("#ask button");
  }

  private static HttpRequest.Builder posting(URI url, String type, String body) {
    return HttpRequest.newBuilder(url)
        .header("Content-Type", type)
        .POST(BodyPublishers.ofString(body));
  }

  private static HttpResponse<String> fetch(HttpRequest.Builder request) throws Exception {
    return HttpClient.newHttpClient().send(request.build(), BodyHandlers.ofString());
  }
}
