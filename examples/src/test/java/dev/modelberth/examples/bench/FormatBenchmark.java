package dev.modelberth.examples.bench;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.modelberth.format.Conversation;
import dev.modelberth.format.Prompt;
import dev.modelberth.format.PromptFormatter;
import dev.modelberth.format.Tokenizer;
import dev.modelberth.format.Turn;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.function.Supplier;

/**
 * Our half of {@code scripts/bench format}. It writes its times, and which conversations they were
 * for, to {@code ours.json}. No conversation is formatted twice.
 */
public final class FormatBenchmark {
  private static final int BUDGET = 1024;
  private static final int SAMPLES = 300;
  private static final int CHECKED_SAMPLES = 20;
  private static final String MEMORY = "Mira keeps a lighthouse. She is dry, kind and curious.";
  private static final PromptFormatter BY_MESSAGE = PromptFormatter.chatMl();
  private static final PromptFormatter OWN = PromptFormatter.modelTemplate();
  private static final PromptFormatter BY_TOKENS =
      BY_MESSAGE.toBuilder().truncateByMessage(false).build();

  private final ObjectNode results = JsonNodeFactory.instance.objectNode();

  private FormatBenchmark() {}

  public static void main(String[] args)
      throws IOException, InterruptedException, ExecutionException {
    Path work = Path.of(args[1]);
    FormatBenchmark benchmark = new FormatBenchmark();
    benchmark.run(Path.of(args[0]), work);
    Files.writeString(work.resolve("ours.json"), benchmark.results.toString());
  }

  private void run(Path model, Path work)
      throws IOException, InterruptedException, ExecutionException {
    Chats chats = new Chats(work.resolve("messages.txt"), 20_000);
    Chats unspaced = new Chats(work.resolve("unspaced.txt"), 200);
    try (Tokenizer tokenizer = Tokenizer.load(model)) {
      for (int i = 0; i < 3000; i++) {
        Conversation chat = chats.next(i % 3 == 0 ? 20 : 200);
        (i % 2 == 0 ? BY_MESSAGE : BY_TOKENS).format(chat, tokenizer, BUDGET);
        OWN.format(chat, tokenizer, BUDGET);
      }
      for (int turns : new int[] {20, 200, 2000, 20_000}) {
        time(turns + " turns", BY_MESSAGE, () -> tokenizer, chats, turns, SAMPLES);
      }
      time("200 turns, model's template", OWN, () -> tokenizer, chats, 200, SAMPLES);
      time("20000 turns, model's template", OWN, () -> tokenizer, chats, 20_000, SAMPLES);
      time("200 turns, cut by tokens", BY_TOKENS, () -> tokenizer, chats, 200, SAMPLES);
      time("200 turns, no spaces (CJK)", BY_MESSAGE, () -> tokenizer, unspaced, 200, SAMPLES);
      for (int callers : new int[] {1, 64}) {
        results
            .withObjectProperty("prompts_per_second")
            .put(String.valueOf(callers), throughput(tokenizer, chats, callers));
      }
    }
    List<Tokenizer> fresh = new ArrayList<>();
    Supplier<Tokenizer> loader =
        () -> {
          fresh.add(Tokenizer.load(model));
          return fresh.get(fresh.size() - 1);
        };
    time("200 turns, empty word cache", BY_MESSAGE, loader, chats, 200, 7);
    fresh.forEach(Tokenizer::close);
  }

  private void time(
      String name,
      PromptFormatter formatter,
      Supplier<Tokenizer> tokenizers,
      Chats chats,
      int turns,
      int samples) {
    ObjectNode result = results.withArrayProperty("cases").addObject();
    result.put("name", name).put("file", chats.fileName).put("turns", turns).put("memory", MEMORY);
    result.put("named", !formatter.usesModelTemplate());
    double[] milliseconds = new double[samples];
    for (int i = 0; i < samples; i++) {
      Conversation chat = chats.next(turns);
      Tokenizer tokenizer = tokenizers.get();
      long start = System.nanoTime();
      Prompt prompt = formatter.format(chat, tokenizer, BUDGET);
      int[] ids = prompt.tokenIds();
      milliseconds[i] = (System.nanoTime() - start) / 1e6;
      result.withArrayProperty("ends").add(chats.end);
      if (i < CHECKED_SAMPLES) {
        ArrayNode written =
            result
                .withArrayProperty("prompts")
                .addObject()
                .put("text", prompt.text())
                .putArray("ids");
        Arrays.stream(ids).forEach(written::add);
      }
    }
    Arrays.sort(milliseconds);
    result.put("median", milliseconds[samples / 2]).put("p99", milliseconds[samples * 99 / 100]);
  }

  private static double throughput(Tokenizer tokenizer, Chats chats, int callers)
      throws InterruptedException, ExecutionException {
    List<Callable<Prompt>> calls = new ArrayList<>();
    for (int i = 0; i < 1280; i++) {
      Conversation chat = chats.next(200);
      calls.add(() -> BY_MESSAGE.format(chat, tokenizer, BUDGET));
    }
    ExecutorService pool = Executors.newFixedThreadPool(callers);
    try {
      long start = System.nanoTime();
      for (Future<Prompt> call : pool.invokeAll(calls)) {
        call.get();
      }
      return calls.size() * 1e9 / (System.nanoTime() - start);
    } finally {
      pool.shutdown();
    }
  }

  /** Windows on a file of messages. Each ends in more unseen turns than the budget can hold. */
  private static final class Chats {
    private static final int UNSEEN_TURNS = 60;

    private final String fileName;
    private final List<Turn> turns = new ArrayList<>();
    private int end;

    Chats(Path file, int longest) throws IOException {
      fileName = file.getFileName().toString();
      for (String line : Files.readAllLines(file)) {
        turns.add(turns.size() % 2 == 0 ? Turn.bot(line) : Turn.user(line));
      }
      end = longest;
    }

    Conversation next(int length) {
      end += UNSEEN_TURNS;
      return Conversation.builder()
          .memory(MEMORY)
          .botName("Mira")
          .userName("Sam")
          .turns(turns.subList(end - length, end))
          .build();
    }
  }
}
