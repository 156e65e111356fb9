package dev.modelberth.examples.bench;

import static java.util.stream.Collectors.joining;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.modelberth.Modelberth;
import dev.modelberth.ModelberthBuilder;
import dev.modelberth.Pipeline;
import dev.modelberth.Stages;
import dev.modelberth.chat.Chat;
import dev.modelberth.deploy.Deployer;
import dev.modelberth.deploy.LlamaCpp;
import dev.modelberth.deploy.SharedBase;
import dev.modelberth.fixtures.Minio;
import dev.modelberth.fixtures.cluster.TestCluster;
import dev.modelberth.format.Conversation;
import dev.modelberth.inference.Credentials;
import dev.modelberth.inference.Endpoint;
import dev.modelberth.inference.internal.Transport;
import dev.modelberth.internal.Json;
import dev.modelberth.kubernetes.KServe;
import dev.modelberth.pipeline.RunResult;
import dev.modelberth.pipeline.StageKey;
import dev.modelberth.quantize.Recipe;
import dev.modelberth.store.Artifact;
import dev.modelberth.store.ArtifactStore;
import dev.modelberth.store.Artifacts;
import dev.modelberth.store.s3.S3Store;
import dev.modelberth.stress.StressCheck;
import dev.modelberth.submission.Submission;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Function;
import java.util.stream.Stream;

/**
 * Releases one adapter merged and alone, and then twenty on a shared base, on a real engine. It
 * leaves the base's artifact and each adapter's answers for shared_base.py.
 */
public final class SharedBaseBenchmark {
  private static final Conversation HELLO = Conversation.builder().user("Hello!").build();
  private static final Duration PATIENCE = Duration.ofMinutes(5);
  private static final int TIMED_ADAPTERS = 3;

  private final Modelberth berth;
  private final ArtifactStore store;
  private final Path work;
  private final Path run;

  private record Released(String id, double seconds) {}

  private SharedBaseBenchmark(Modelberth berth, ArtifactStore store, Path work, Path run) {
    this.berth = berth;
    this.store = store;
    this.work = work;
    this.run = run;
  }

  public static void main(String[] arguments) throws IOException {
    Path work = Path.of(arguments[1]);
    Path run = Files.createDirectories(work.resolve(arguments[0]));
    ModelberthBuilder host =
        Modelberth.builder().home(run.resolve("home")).chats(chat -> chat.deadline(PATIENCE));
    if (arguments[0].equals("llama")) {
      System.out.println("llama-server, q8_0");
      try (Modelberth berth = host.open()) {
        new SharedBaseBenchmark(berth, ArtifactStore.folder(run.resolve("store")), work, run)
            .measure(Recipe.q8(), LlamaCpp.local(), "llama-server");
      }
      return;
    }
    System.out.println("\nvLLM on the stand-in kubelet, w4a16");
    try (TestCluster cluster = new TestCluster();
        Minio minio = Minio.start(run.resolve("minio"));
        S3Store store = minio.store("s3://" + minio.newBucket() + "/models").build();
        Modelberth berth = host.open()) {
      cluster.s3Secret(
          "store", minio.endpoint().getAuthority(), Minio.ACCESS_KEY, Minio.SECRET_KEY);
      KServe kserve = KServe.builder(cluster.cluster()).storageSecret("store").build();
      new SharedBaseBenchmark(berth, store, work, run).measure(Recipe.w4a16(), kserve, "python");
    }
  }

  private void measure(Recipe recipe, Deployer engine, String program) throws IOException {
    List<Path> adapters;
    try (Stream<Path> folders = Files.list(work.resolve("adapters"))) {
      adapters = folders.sorted().toList();
    }
    Pipeline merging = Pipeline.builder("merged").upload(recipe, store).deploy(engine).build();
    Pipeline sharing =
        merging.toBuilder()
            .name("shared")
            .sharedBase(SharedBase.defaults().withCapacity(adapters.size()).withMaxRank(8))
            .build();

    Released alone = release(adapters.get(0), merging);
    double aloneLatency = latency(alone);
    double aloneMemory = residentMegabytes(program);
    double aloneBytes = artifact(alone, Stages.ARTIFACT).size() / 1e6;
    berth.submissions().teardown(alone.id(), "measured");

    List<Released> shared = new ArrayList<>();
    adapters.stream()
        .limit(1 + TIMED_ADAPTERS)
        .forEach(adapter -> shared.add(release(adapter, sharing)));
    double later =
        shared.stream()
            .skip(1)
            .mapToDouble(Released::seconds)
            .sorted()
            .toArray()[TIMED_ADAPTERS / 2];
    AtomicBoolean joining = new AtomicBoolean(true);
    CompletableFuture<Integer> user = chatWhile(joining, berth.chat(shared.get(0).id()));
    shared.addAll(
        atOnce(
            adapters.subList(shared.size(), adapters.size()),
            adapter -> release(adapter, sharing)));
    berth.maintain();
    joining.set(false);
    System.out.printf(
        "A neighbour got %d replies while the others joined, and lost none.%n", user.join());

    JsonNode prompts = Json.parse(Files.readString(work.resolve("prompts.json")));
    Files.writeString(
        run.resolve("answers.json"), atOnce(shared, each -> answers(each, prompts)).toString());
    Artifact base = artifact(shared.get(0), Stages.BASE);
    Files.createSymbolicLink(
        run.resolve("base"), Artifacts.in(store).localFolder(base, run.resolve("copy")));
    double sharedBytes =
        (base.size()
                + shared.stream().mapToLong(each -> artifact(each, Stages.ARTIFACT).size()).sum())
            / 1e6;

    System.out.printf("%-34s%10s%10s%10s%n", "", "Merged", "Shared", "Ratio");
    row("Submit to first reply, first, s", alone.seconds(), shared.get(0).seconds());
    row("Submit to first reply, later, s", alone.seconds(), later);
    row("Resident, 20 models, MB", adapters.size() * aloneMemory, residentMegabytes(program));
    row("Stored, 20 models, MB", adapters.size() * aloneBytes, sharedBytes);
    row("16 tokens after 64 words, ms", aloneLatency, latency(shared.get(0)));
  }

  private Released release(Path adapter, Pipeline pipeline) {
    long start = System.nanoTime();
    Submission submission =
        Submission.of(adapter.toString())
            .generation(it -> it.maxInputTokens(240).maxOutputTokens(4))
            .build();
    RunResult result = berth.submit(submission, pipeline).await();
    if (!result.succeeded()) {
      throw new IllegalStateException(result.cause());
    }
    berth.chat(result.submissionId()).reply(HELLO);
    return new Released(result.submissionId(), (System.nanoTime() - start) / 1e9);
  }

  private static CompletableFuture<Integer> chatWhile(AtomicBoolean wanted, Chat chat) {
    return CompletableFuture.supplyAsync(
        () -> {
          int replies = 0;
          for (; wanted.get(); replies++) {
            chat.stream(HELLO, piece -> {});
          }
          return replies;
        });
  }

  /** The ten likeliest tokens after each prompt, and after each again, when it may be cached. */
  private JsonNode answers(Released model, JsonNode prompts) {
    Endpoint endpoint = endpoint(model);
    ObjectNode request = JsonNodeFactory.instance.objectNode().put("model", endpoint.model());
    request
        .put("max_tokens", 1)
        .put("temperature", 0)
        .put("logprobs", 10)
        .put("return_tokens_as_token_ids", true);
    // llama-server reports nothing for a token that is half a character.
    request.put("grammar", "root ::= [a-zA-Z ]+");
    endpoint.fields().forEach((name, json) -> request.set(name, Json.parse(json)));
    ArrayNode replies = JsonNodeFactory.instance.arrayNode();
    try (Transport transport = new Transport(Credentials.environment())) {
      for (int i = 0; i < 2 * prompts.size(); i++) {
        request.set("prompt", prompts.get(i % prompts.size()));
        replies.add(transport.postJson(endpoint, "/v1/completions", request, PATIENCE));
      }
    }
    return replies;
  }

  private double latency(Released model) {
    StressCheck check =
        StressCheck.builder().requests(5).warmUp(1).tokens(64, 16).ignoreEos(true).build();
    return check.run(endpoint(model)).latency().p50().toNanos() / 1e6;
  }

  private static double residentMegabytes(String program) {
    return ProcessHandle.current()
        .descendants()
        .filter(process -> process.info().command().orElse("").contains(program))
        .mapToDouble(process -> MemoryBenchmark.residentMegabytes(process.pid()))
        .sum();
  }

  private Endpoint endpoint(Released model) {
    return berth.submissions().result(model.id(), Stages.ENDPOINT).orElseThrow();
  }

  private Artifact artifact(Released model, StageKey<Artifact> key) {
    return berth.submissions().result(model.id(), key).orElseThrow();
  }

  private static <T, R> List<R> atOnce(List<T> items, Function<T, R> task) {
    return items.stream()
        .map(
            item ->
                CompletableFuture.supplyAsync(
                    () -> task.apply(item), job -> new Thread(job).start()))
        .toList()
        .stream()
        .map(CompletableFuture::join)
        .toList();
  }

  private static void row(String what, double merged, double shared) {
    System.out.printf("%-34s%10.1f%10.1f%10.2f%n", what, merged, shared, merged / shared);
  }
}
