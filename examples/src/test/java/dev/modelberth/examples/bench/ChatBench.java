package dev.modelberth.examples.bench;

import dev.modelberth.chat.Chat;
import dev.modelberth.chat.ModelChat;
import dev.modelberth.chat.Reply;
import dev.modelberth.format.Conversation;
import dev.modelberth.format.PromptFormatter;
import dev.modelberth.format.Tokenizer;
import dev.modelberth.format.Turn;
import dev.modelberth.inference.Dialect;
import dev.modelberth.inference.Endpoint;
import dev.modelberth.inference.GenerationParams;
import dev.modelberth.inference.InferenceClient;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Random;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import okhttp3.ConnectionPool;
import okhttp3.MediaType;
import okhttp3.OkHttpClient;
import okhttp3.Request;
import okhttp3.RequestBody;
import okhttp3.Response;

/**
 * What a chat adds to a reply. Each caller alternates between a whole reply and a bare OkHttp call
 * that posts ready bytes and parses nothing, so both see the same load.
 *
 * <p>Arguments: the tokenizer's folder, then the stand-in's delays in milliseconds.
 */
public final class ChatBench {
  private static final int CALLERS = 64;
  private static final int BEST_OF = 8;
  private static final int INPUT_TOKENS = 1_024;
  private static final int OUTPUT_TOKENS = 64;
  private static final Duration WARM_UP = Duration.ofSeconds(15);
  private static final Duration MEASURED = Duration.ofSeconds(20);

  private record Pair(double bareMillis, double replyMillis) {}

  private final Tokenizer tokenizer;
  private final Chat chat;
  private final OkHttpClient http;
  private final String url;
  private final List<String> words;

  private ChatBench(Tokenizer tokenizer, Chat chat, OkHttpClient http, String url) {
    this.tokenizer = tokenizer;
    this.chat = chat;
    this.http = http;
    this.url = url;
    this.words =
        IntStream.range(0, 49_000)
            .mapToObj(id -> tokenizer.decode(id))
            .filter(token -> token.matches(" [A-Za-z]+"))
            .map(String::strip)
            .toList();
  }

  public static void main(String[] args) throws Exception {
    OkHttpClient http =
        new OkHttpClient.Builder()
            .connectionPool(new ConnectionPool(CALLERS, 1, TimeUnit.MINUTES))
            .build();
    GenerationParams generation =
        GenerationParams.builder()
            .bestOf(BEST_OF)
            .maxInputTokens(INPUT_TOKENS)
            .maxOutputTokens(OUTPUT_TOKENS)
            .build();
    try (Tokenizer tokenizer = Tokenizer.load(Path.of(args[0]));
        CompletionsStandIn server = new CompletionsStandIn(BEST_OF, OUTPUT_TOKENS);
        InferenceClient client = InferenceClient.create();
        ModelChat chat =
            ModelChat.builder(
                    "stand-in",
                    Endpoint.builder(server.url(), "stand-in").dialect(Dialect.VLLM).build(),
                    client,
                    tokenizer)
                .generation(generation)
                .build()) {
      ChatBench bench = new ChatBench(tokenizer, chat, http, server.url());
      System.out.printf(
          "%d callers, %d tokens in, best of %d, %d tokens each with log-probabilities%n",
          CALLERS, INPUT_TOKENS, BEST_OF, OUTPUT_TOKENS);
      server.delay(Duration.ofMillis(20));
      bench.run(WARM_UP);
      System.out.println(" delay  calls/s  bare p50  reply p50  added p50  added p90   (ms)");
      for (String delay : Arrays.asList(args).subList(1, args.length)) {
        server.delay(Duration.ofMillis(Long.parseLong(delay)));
        report(delay, bench.run(MEASURED));
      }
    } finally {
      http.connectionPool().evictAll();
    }
  }

  private static void report(String delay, List<Pair> pairs) {
    double[] bare = pairs.stream().mapToDouble(Pair::bareMillis).sorted().toArray();
    double[] reply = pairs.stream().mapToDouble(Pair::replyMillis).sorted().toArray();
    int p50 = pairs.size() / 2;
    int p90 = pairs.size() * 9 / 10;
    System.out.printf(
        Locale.ROOT,
        "%6s %8.0f %9.2f %10.2f %10.2f %10.2f%n",
        delay,
        2.0 * pairs.size() / MEASURED.toSeconds(),
        bare[p50],
        reply[p50],
        reply[p50] - bare[p50],
        reply[p90] - bare[p90]);
  }

  private List<Pair> run(Duration time) throws Exception {
    List<Callable<List<Pair>>> callers =
        IntStream.range(0, CALLERS).mapToObj(i -> caller(new Random(), i, time)).toList();
    ExecutorService threads = Executors.newFixedThreadPool(CALLERS);
    try {
      List<Pair> pairs = new ArrayList<>();
      for (Future<List<Pair>> caller : threads.invokeAll(callers)) {
        pairs.addAll(caller.get());
      }
      return pairs;
    } finally {
      threads.shutdownNow();
    }
  }

  /** A user whose conversation is longer than the budget, and gains two new turns each time. */
  private Callable<List<Pair>> caller(Random random, int index, Duration time) {
    Conversation.Builder start = Conversation.builder().memory(text(random, 120));
    IntStream.range(0, 20).forEach(i -> start.user(text(random, 20)).bot(text(random, 40)));
    Request bare = bareRequest(start.build());
    return () -> {
      // Users don't arrive in the same millisecond.
      Thread.sleep(index * 1_000L / CALLERS);
      List<Pair> pairs = new ArrayList<>();
      Conversation conversation = start.build();
      for (long end = System.nanoTime() + time.toNanos(); System.nanoTime() < end; ) {
        conversation = conversation.with(Turn.user(text(random, 20)));
        pairs.add(measure(bare, conversation));
        conversation = conversation.with(Turn.bot(text(random, 40)));
      }
      return pairs;
    };
  }

  private Pair measure(Request bare, Conversation conversation) throws IOException {
    long start = System.nanoTime();
    try (Response response = http.newCall(bare).execute()) {
      response.body().bytes();
    }
    long middle = System.nanoTime();
    Reply reply = chat.reply(conversation);
    long end = System.nanoTime();
    if (reply.chosen() != BEST_OF - 1) {
      throw new IllegalStateException("The likeliest candidate was not chosen: " + reply);
    }
    return new Pair((middle - start) / 1e6, (end - middle) / 1e6);
  }

  private Request bareRequest(Conversation conversation) {
    int[] ids = PromptFormatter.chatMl().format(conversation, tokenizer, INPUT_TOKENS).tokenIds();
    String body =
        "{\"n\":" + BEST_OF + ",\"prompt\":" + Arrays.toString(ids).replace(" ", "") + "}";
    return new Request.Builder()
        .url(url + "/v1/completions")
        .post(RequestBody.create(body, MediaType.get("application/json")))
        .build();
  }

  /** Words with the frequencies that Zipf's law gives their ranks in the vocabulary. */
  private String text(Random random, int length) {
    return random
        .doubles(length)
        .mapToObj(draw -> words.get((int) Math.pow(words.size(), draw)))
        .collect(Collectors.joining(" ", "", "."));
  }
}
