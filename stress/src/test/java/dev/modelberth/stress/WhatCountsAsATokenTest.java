package dev.modelberth.stress;

import static dev.modelberth.inference.StandInServer.delta;
import static dev.modelberth.inference.StandInServer.text;
import static dev.modelberth.inference.StandInServer.usage;
import static org.assertj.core.api.Assertions.assertThat;

import dev.modelberth.inference.CompletionRequest;
import dev.modelberth.inference.InferenceClient;
import dev.modelberth.inference.Input;
import dev.modelberth.inference.StandInServer;
import dev.modelberth.inference.StandInServer.Script;
import java.io.IOException;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.IntPredicate;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * A server that generates nothing never passes, and one that generates is timed however it says so.
 */
class WhatCountsAsATokenTest {
  private static final String NOTHING =
      "{\"choices\":[{\"text\":\"\",\"finish_reason\":\"stop\"}],\"usage\":{\"completion_tokens\":%d}}";

  @Test
  void aServerThatStopsGeneratingFails() throws IOException {
    StressResult late = blankWhen(request -> request >= 180, 200);

    assertThat(late.verdict().passed()).isFalse();
    assertThat(late.failures()).map(Failure::cause).containsExactly(Failure.Cause.EMPTY);
    assertThat(blankWhen(request -> request >= 10, 200).failed()).isEqualTo(186);
    assertThat(blankWhen(request -> true, 3).verdict().reason())
        .isEqualTo("3 of 3 requests got no text and no tokens.");
  }

  @Test
  void anEmptyReplyNowAndThenIsNoFailure() throws IOException {
    assertThat(blankWhen(request -> request % 3 == 0, 30).verdict().passed()).isTrue();
  }

  @Test
  void aModelThatEndsItsTurnAtOnceHasStillRun() throws IOException {
    assertThat(
            run(StressCheck.builder().requests(10), x -> x.reply(200, NOTHING.formatted(1)))
                .failed())
        .isZero();
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "'content':[{'type':'thinking','thinking':[{'type':'text','text':'hm'}]}]",
        "'content':[{'text':'hm','type':'reasoning'}]",
        "'content':null,'reasoning_details':[{'type':'reasoning.text','text':'hm'}]",
        "'thinking':'hm'",
        "'tool_calls':[{'index':0,'function':{'arguments':'hm'}}]"
      })
  void tokensBeforeTheAnswerAreTimedAndAreNoPartOfIt(String fields) throws IOException {
    Script thinking =
        x ->
            x.openStream()
                .event(delta(fields.replace('\'', '"')))
                .after(200)
                .event(delta("\"content\":[{\"type\":\"text\",\"text\":\"Hi\"}]"))
                .event(usage(2))
                .done();

    StressResult result = run(StressCheck.builder().stream(true).requests(1), thinking);

    assertThat(result.tpot().count()).as("a time between two pieces").isEqualTo(1);
    assertThat(result.ttft().max()).isLessThan(result.latency().max());
    assertThat(result.warnings()).noneMatch(warning -> warning.contains("tokens"));
    try (var server = new StandInServer(thinking);
        var client = InferenceClient.create()) {
      CompletionRequest request = CompletionRequest.builder(Input.text("x")).build();
      assertThat(client.stream(server.endpoint(), request, unused -> {}).text()).isEqualTo("Hi");
    }
  }

  @Test
  void tokensThatAreGroupedOrUncountedGetAWarning() throws IOException {
    assertThat(twoPiecesOf(21).warnings())
        .anyMatch(warning -> warning.contains("counted 10 tokens for each piece"));
    assertThat(twoPiecesOf(1).warnings())
        .anyMatch(warning -> warning.contains("leaves some uncounted"));
    assertThat(twoPiecesOf(3).warnings()).noneMatch(warning -> warning.contains("tokens"));
  }

  private static StressResult twoPiecesOf(int tokens) throws IOException {
    return run(
        StressCheck.builder().stream(true).requests(1),
        x -> x.openStream().event(text("a")).event(text("b")).event(usage(tokens)).done());
  }

  private static StressResult blankWhen(IntPredicate blank, int requests) throws IOException {
    AtomicInteger count = new AtomicInteger();
    return run(
        StressCheck.builder().requests(requests),
        x ->
            x.reply(
                200,
                blank.test(count.getAndIncrement())
                    ? NOTHING.formatted(0)
                    : StandInServer.COMPLETION));
  }

  private static StressResult run(StressCheck.Builder check, Script script) throws IOException {
    try (var server = new StandInServer(script)) {
      return check.build().run(server.endpoint());
    }
  }
}
