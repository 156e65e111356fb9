package dev.modelberth.chat;

import dev.modelberth.format.Conversation;
import dev.modelberth.format.Prompt;
import dev.modelberth.format.PromptFormatter;
import dev.modelberth.format.Tokenizer;
import dev.modelberth.inference.Completion;
import dev.modelberth.inference.CompletionRequest;
import dev.modelberth.inference.Dialect;
import dev.modelberth.inference.Endpoint;
import dev.modelberth.inference.GenerationParams;
import dev.modelberth.inference.InferenceClient;
import dev.modelberth.inference.Input;
import dev.modelberth.score.Candidate;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;

/**
 * Gets one model's candidates from its server.
 *
 * <p>A server is sent only the stop words that are control tokens. It would find the others in
 * reasoning, or in the line end before a reply. They are applied here, to a stream, which is closed
 * as soon as every candidate has ended.
 */
final class Generator {
  /** The limit of OpenAI's API, and by default of vLLM. */
  private static final int MOST_STOP_STRINGS = 4;

  /** The same goes for this one. */
  private static final int HIGHEST_TEMPERATURE = 2;

  /** A call's candidates, each with the reader that knows the rest of it. */
  record Generated(List<Candidate> candidates, List<CandidateReader> readers, int outputTokens) {}

  private final Endpoint endpoint;
  private final InferenceClient client;
  private final Tokenizer tokenizer;
  private final PromptFormatter formatter;
  private final GenerationParams wanted;
  private final GenerationParams generation;
  private final StopWords stopWords;
  private final List<String> stopTokens;
  private final List<String> reasoningTokens;

  Generator(
      Endpoint endpoint,
      InferenceClient client,
      Tokenizer tokenizer,
      PromptFormatter formatter,
      GenerationParams wanted) {
    this.endpoint = endpoint;
    this.client = client;
    this.tokenizer = tokenizer;
    this.formatter = formatter;
    this.wanted = wanted;
    List<String> given = givenStopWords(formatter, wanted);
    stopWords =
        new StopWords(
            Stream.of(given, formatter.stopWords(), tokenizer.endOfTurnTokens())
                .flatMap(List::stream)
                .toList());
    reasoningTokens = ReasoningSyntax.tokensOf(tokenizer);
    stopTokens =
        stopWords.words().stream()
            .filter(
                word ->
                    isControlToken(word)
                        && (!reasoningTokens.contains(word)
                            || tokenizer.endOfTurnTokens().contains(word)))
            .toList();
    generation = possible(wanted, endpoint);
  }

  /** A generator like another, with the same stop words. */
  private Generator(Generator usual, GenerationParams wanted) {
    this.endpoint = usual.endpoint;
    this.client = usual.client;
    this.tokenizer = usual.tokenizer;
    this.formatter = usual.formatter;
    this.stopWords = usual.stopWords;
    this.stopTokens = usual.stopTokens;
    this.reasoningTokens = usual.reasoningTokens;
    this.wanted = wanted;
    this.generation = possible(wanted, endpoint);
  }

  private static GenerationParams possible(GenerationParams wanted, Endpoint endpoint) {
    // All candidates would be the same, so vLLM refuses to make several.
    boolean single = wanted.temperature() == 0 && endpoint.dialect() != Dialect.LLAMA_CPP;
    return single ? wanted.toBuilder().bestOf(1).build() : wanted;
  }

  private static List<String> givenStopWords(PromptFormatter formatter, GenerationParams wanted) {
    return formatter.usesModelTemplate() && !wanted.namesStopWords()
        ? List.of()
        : wanted.stopWords();
  }

  /** A generator for one request, within the limits of this one. */
  Generator with(UnaryOperator<GenerationParams.Builder> change) {
    GenerationParams asked = change.apply(wanted.toBuilder().stopWords(List.of())).build();
    double highest = Math.max(HIGHEST_TEMPERATURE, wanted.temperature());
    if (asked.temperature() > highest) {
      throw new IllegalArgumentException(
          "Bad generation parameters: temperature is %s but must be at most %s."
              .formatted(asked.temperature(), highest));
    }
    GenerationParams allowed =
        asked.toBuilder()
            .maxInputTokens(Math.min(asked.maxInputTokens(), wanted.maxInputTokens()))
            .maxOutputTokens(Math.min(asked.maxOutputTokens(), wanted.maxOutputTokens()))
            .bestOf(Math.min(asked.bestOf(), wanted.bestOf()))
            .stopWords(
                Stream.concat(
                        givenStopWords(formatter, wanted).stream(), asked.stopWords().stream())
                    .toList())
            .build();
    return asked.stopWords().isEmpty()
        ? new Generator(this, allowed)
        : new Generator(endpoint, client, tokenizer, formatter, allowed);
  }

  Prompt format(Conversation conversation) {
    return formatter.format(conversation, tokenizer, generation.maxInputTokens());
  }

  GenerationParams generation() {
    return generation;
  }

  boolean isControlToken(String word) {
    return tokenizer.controlTokenId(word).isPresent();
  }

  CompletionRequest.Builder request(Prompt prompt, int candidates) {
    return request(prompt, candidates, stopTokens);
  }

  /** For a caller that applies no stop words itself. A server can't keep them out of reasoning. */
  CompletionRequest.Builder requestWithAllStopWords(Prompt prompt) {
    boolean mayThink = !reasoningTokens.isEmpty() || ReasoningSyntax.openedBy(prompt).isPresent();
    return request(prompt, generation.bestOf(), mayThink ? stopTokens : stopWords.words());
  }

  private CompletionRequest.Builder request(Prompt prompt, int candidates, List<String> stops) {
    // Control tokens come last, since vLLM stops on their ids.
    List<String> sent =
        endpoint.dialect() == Dialect.LLAMA_CPP
            ? stops
            : stops.stream()
                .sorted(Comparator.comparing(this::isControlToken))
                .limit(MOST_STOP_STRINGS)
                .toList();
    return CompletionRequest.builder(Input.tokens(prompt.tokenIds()))
        .generation(generation.toBuilder().bestOf(candidates).stopWords(sent).build())
        .stopTokenIds(
            stopTokens.stream()
                .map(token -> tokenizer.controlTokenId(token).orElseThrow())
                .toList())
        .keptTokens(reasoningTokens);
  }

  /** Whether a reply that nobody watches must be streamed all the same. */
  boolean needsStream(CompletionRequest request) {
    return stopTokens.size() < stopWords.words().size() || request.logProbabilities();
  }

  Generated generate(
      Prompt prompt,
      CompletionRequest request,
      boolean stream,
      Consumer<String> onText,
      Consumer<String> onReasoning) {
    Optional<ReasoningSyntax> open = ReasoningSyntax.openedBy(prompt);
    List<CandidateReader> readers =
        Stream.generate(() -> new CandidateReader(stopWords, open, onText, onReasoning))
            .limit(request.generation().bestOf())
            .toList();
    OptionalInt counted = stream ? stream(request, readers) : complete(request, readers);
    return new Generated(
        readers.stream().map(CandidateReader::finish).toList(),
        readers,
        counted.orElseGet(
            () ->
                readers.stream()
                    .mapToInt(reader -> tokenizer.encode(reader.generated()).length)
                    .sum()));
  }

  private OptionalInt complete(CompletionRequest request, List<CandidateReader> readers) {
    Completion completion = client.complete(endpoint, request);
    for (int i = 0; i < readers.size(); i++) {
      Completion.Candidate whole = completion.candidates().get(i);
      readers.get(i).accept(visible(whole.text()), whole.finishReason(), 0, 0);
    }
    return completion.outputTokens();
  }

  private OptionalInt stream(CompletionRequest request, List<CandidateReader> readers) {
    try {
      return client
          .streamAll(
              endpoint,
              request,
              piece -> {
                readers
                    .get(piece.candidate())
                    .accept(
                        visible(piece.text()),
                        piece.finishReason(),
                        piece.logProbability(),
                        piece.scoredTokens());
                // A stream that the server has ended is read to its end, for the usage and the
                // connection.
                if (readers.stream()
                        .allMatch(reader -> reader.isFinished() || reader.stopWord().isPresent())
                    && !readers.stream().allMatch(CandidateReader::isFinished)) {
                  throw new AllStopped();
                }
              })
          .outputTokens();
    } catch (AllStopped e) {
      return OptionalInt.empty();
    }
  }

  /**
   * Asked to keep the markers of reasoning, vLLM keeps the control tokens that it would drop too.
   */
  private String visible(String text) {
    if (reasoningTokens.isEmpty() || endpoint.dialect() != Dialect.VLLM) {
      return text;
    }
    return ReasoningSyntax.TOKEN
        .matcher(text)
        .replaceAll(
            match -> {
              String token = match.group();
              boolean dropped =
                  token.matches("<[|｜].*")
                      && isControlToken(token)
                      && !reasoningTokens.contains(token)
                      && !stopTokens.contains(token);
              return dropped ? "" : "$0";
            });
  }

  /** Closes the stream, which makes the server stop generating. */
  private static final class AllStopped extends RuntimeException {
    private static final long serialVersionUID = 1L;

    AllStopped() {
      super(null, null, false, false);
    }
  }
}
