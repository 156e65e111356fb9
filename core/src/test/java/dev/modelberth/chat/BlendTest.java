package dev.modelberth.chat;

import static com.github.tomakehurst.wiremock.client.WireMock.aResponse;
import static com.github.tomakehurst.wiremock.client.WireMock.ok;
import static com.github.tomakehurst.wiremock.client.WireMock.serverError;
import static dev.modelberth.chat.StandIn.HELLO;
import static dev.modelberth.chat.StandIn.candidates;
import static dev.modelberth.chat.StandIn.chunks;
import static dev.modelberth.chat.StandIn.hang;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.JsonNode;
import com.github.tomakehurst.wiremock.client.ResponseDefinitionBuilder;
import com.github.tomakehurst.wiremock.http.Fault;
import dev.modelberth.format.Conversation;
import dev.modelberth.format.PromptFormatter;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.PrimitiveIterator;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

@Tag("integration")
class BlendTest {
  @RegisterExtension static final StandIn SERVER = new StandIn();

  private static Blend.Builder inOrder(Chat first, Chat second) {
    return Blend.builder("mix")
        .member(first, 1)
        .member(second, 1)
        .router((conversation, members) -> members.get(0));
  }

  @Test
  void drawsMembersInProportionToTheirWeights() {
    PrimitiveIterator.OfDouble evenly =
        IntStream.range(0, 8).mapToDouble(i -> (i + 0.5) / 8).iterator();
    Blend blend =
        Blend.builder("mix")
            .member(SERVER.chat("a", candidates("A")), 0.3)
            .member(SERVER.chat("b", candidates("B")), 0.1)
            .router(Router.byWeight(evenly::nextDouble))
            .build();

    assertThat(Stream.generate(() -> blend.reply(HELLO).model()).limit(8))
        .containsExactly("a", "a", "a", "a", "a", "a", "b", "b");
  }

  @Test
  void aHostsRouterChoosesAndEachMemberFormatsItsOwnWay() {
    Blend blend =
        Blend.builder("mix")
            .member(SERVER.chat("a", candidates("A")), 1)
            .member(
                SERVER.chat("b", candidates("B"), b -> b.formatter(PromptFormatter.vicuna())), 1)
            .router((conversation, members) -> members.get(conversation.turns().size() % 2))
            .build();

    assertThat(blend.reply(HELLO).text()).isEqualTo("A");
    assertThat(blend.reply(Conversation.builder().user("Hi").build()).text()).isEqualTo("B");
    assertThat(promptOf("a")).contains("<|im_start|>assistant");
    assertThat(promptOf("b")).contains("ASSISTANT:").doesNotContain("<|im_start|>");
  }

  private static String promptOf(String model) {
    JsonNode ids = SERVER.requests(model).get(0).get("prompt");
    return StandIn.TOKENIZER.decode(ids.valueStream().mapToInt(JsonNode::asInt).toArray());
  }

  static Stream<ResponseDefinitionBuilder> faults() {
    return Stream.of(hang(), serverError(), aResponse().withFault(Fault.CONNECTION_RESET_BY_PEER));
  }

  @ParameterizedTest(name = "fault {index}")
  @MethodSource("faults")
  void repliesKeepArrivingWithinTheDeadlineAndTheFaultyMembersBreakerOpens(
      ResponseDefinitionBuilder fault) {
    Chat bad = SERVER.chat("bad", fault, builder -> builder.breaker(2, Duration.ofHours(1)));
    Chat good = SERVER.chat("good", candidates("Hi"));
    good.reply(HELLO);
    Blend blend = inOrder(bad, good).deadline(Duration.ofSeconds(3)).build();

    List<Reply> replies = Stream.generate(() -> blend.reply(HELLO)).limit(4).toList();

    assertThat(replies).map(Reply::model).containsOnly("good");
    assertThat(replies).map(Reply::latency).allMatch(time -> time.compareTo(blend.deadline()) < 0);
    assertThat(replies)
        .map(Reply::failedMembers)
        .containsExactly(List.of("bad"), List.of("bad"), List.of(), List.of());
    assertThat(bad.isAvailable()).isFalse();
    assertThat(SERVER.requests("bad")).hasSize(2);
  }

  @Test
  void namesEveryMembersFailureWhenNoneReplies() {
    ModelChat closed = SERVER.chat("b", candidates("B"));
    closed.close();
    Blend blend = inOrder(SERVER.chat("a", serverError()), closed).build();

    assertThatThrownBy(() -> blend.reply(HELLO))
        .isInstanceOf(ChatException.class)
        .hasMessageContainingAll(
            "No member of mix replied", "a failed", "500", "b is not available");
  }

  @Test
  void aStreamFailsOverBeforeItsFirstPiece() {
    Blend blend = inOrder(SERVER.chat("a", serverError()), SERVER.chat("b", chunks("B"))).build();
    List<String> pieces = new ArrayList<>();

    assertThat(blend.stream(HELLO, pieces::add).failedMembers()).containsExactly("a");
    assertThat(pieces).containsExactly("B");
  }

  @Test
  void aStreamThatBreaksMidwayIsNotContinuedByAnotherMember() {
    String broken = StandIn.events("Once") + "data: {\"error\":{\"message\":\"engine died\"}}\n\n";
    Blend blend = inOrder(SERVER.chat("a", ok(broken)), SERVER.chat("b", chunks("B"))).build();
    List<String> pieces = new ArrayList<>();

    assertThatThrownBy(() -> blend.stream(HELLO, pieces::add)).hasMessageContaining("engine died");
    assertThat(pieces).containsExactly("Once");
    assertThat(SERVER.requests("b")).isEmpty();
  }

  @Test
  void refusesMembersAndRoutesThatMakeNoSense() {
    Chat a = SERVER.chat("a", candidates("A"));
    Blend.Member stranger = new Blend.Member(SERVER.chat("b", candidates("B")), 1);

    assertThatIllegalArgumentException().isThrownBy(() -> Blend.builder("mix").build());
    assertThatIllegalArgumentException().isThrownBy(() -> inOrder(a, a));
    assertThatIllegalArgumentException().isThrownBy(() -> new Blend.Member(a, 0));
    assertThatIllegalArgumentException().isThrownBy(() -> new Blend.Member(a, Double.NaN));
    assertThatThrownBy(
            () -> Blend.builder("mix").member(a, 1).router((c, m) -> stranger).build().reply(HELLO))
        .hasMessageContaining("one of the members that it is given: [a]");
  }
}
