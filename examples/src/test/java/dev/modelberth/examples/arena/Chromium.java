package dev.modelberth.examples.arena;

import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.WebSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;

/** One tab of a headless Chromium, driven over the DevTools protocol. */
final class Chromium implements AutoCloseable {
  private static final ObjectMapper JSON = new ObjectMapper();
  private static final Duration PATIENCE = Duration.ofMinutes(1);

  private final Map<Integer, CompletableFuture<JsonNode>> calls = new ConcurrentHashMap<>();
  private final List<String> errors = new CopyOnWriteArrayList<>();
  private final Process process;
  private WebSocket socket;
  private String session;

  private Chromium(Process process) {
    this.process = process;
  }

  /** Skips the test if there is no Chromium on the PATH. */
  static Chromium start(Path profile) throws IOException {
    Optional<Path> program =
        Stream.of(System.getenv("PATH").split(File.pathSeparator))
            .flatMap(
                folder ->
                    Stream.of("chromium", "chromium-browser", "google-chrome")
                        .map(name -> Path.of(folder, name)))
            .filter(Files::isExecutable)
            .findFirst();
    assumeTrue(program.isPresent(), "Chromium is not on the PATH");
    List<String> command =
        new ArrayList<>(
            List.of(
                program.get().toString(),
                "--headless",
                "--disable-gpu",
                "--hide-scrollbars",
                "--disable-quic",
                "--no-first-run",
                "--disable-background-networking",
                "--disable-component-update",
                "--disable-sync",
                "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
                "--remote-debugging-port=0",
                "--user-data-dir=" + Files.createDirectories(profile)));
    if (System.getProperty("user.name").equals("root")) {
      command.add("--no-sandbox"); // It refuses to start as root otherwise.
    }
    ProcessBuilder builder =
        new ProcessBuilder(command)
            .redirectErrorStream(true)
            .redirectOutput(profile.resolve("output.log").toFile());
    builder.environment().put("TMPDIR", profile.toString());
    Chromium browser = new Chromium(builder.start());
    try {
      browser.connect(profile.resolve("DevToolsActivePort"));
      return browser;
    } catch (RuntimeException e) {
      browser.close();
      throw e;
    }
  }

  void open(URI url) {
    call("Page.navigate", Map.of("url", url.toString()));
    waitUntil("location.href === '" + url + "' && document.readyState === 'complete'");
  }

  JsonNode evaluate(String script) {
    JsonNode answer = call("Runtime.evaluate", Map.of("expression", script, "returnByValue", true));
    if (answer.has("exceptionDetails")) {
      throw new AssertionError(script + " threw " + answer.at("/result/description").asText());
    }
    return answer.at("/result/value");
  }

  /** The text that a reader sees in each matching element. */
  List<String> texts(String selector) {
    return evaluate(
            "[...document.querySelectorAll('" + selector + "')].map(e => e.innerText ?? '')")
        .valueStream()
        .map(JsonNode::asText)
        .toList();
  }

  /** Clicks with the mouse, once the element is visible. */
  void click(String selector) {
    String element = "[...document.querySelectorAll('" + selector + "')].at(-1)";
    waitUntil(element + "?.checkVisibility()");
    evaluate(element + ".scrollIntoView()");
    JsonNode box = evaluate(element + ".getClientRects()[0].toJSON()");
    double x = box.get("x").asDouble() + box.get("width").asDouble() / 2;
    double y = box.get("y").asDouble() + box.get("height").asDouble() / 2;
    for (String type : List.of("mousePressed", "mouseReleased")) {
      call(
          "Input.dispatchMouseEvent",
          Map.of("type", type, "x", x, "y", y, "button", "left", "clickCount", 1));
    }
  }

  void type(String selector, String text) {
    click(selector);
    call("Input.insertText", Map.of("text", text));
  }

  void waitUntil(String condition) {
    await(condition).atMost(PATIENCE).until(() -> evaluate("!!(" + condition + ")").asBoolean());
  }

  /** Uncaught exceptions, and whatever the content security policy had to block. */
  List<String> errors() {
    return errors;
  }

  JsonNode call(String method, Map<String, ?> parameters) {
    int id = calls.size() + 1;
    CompletableFuture<JsonNode> answer = new CompletableFuture<>();
    calls.put(id, answer);
    var message = JSON.createObjectNode().put("id", id).put("method", method);
    if (session != null) {
      message.put("sessionId", session);
    }
    socket.sendText(message.set("params", JSON.valueToTree(parameters)).toString(), true).join();
    return answer.orTimeout(PATIENCE.toSeconds(), TimeUnit.SECONDS).join().path("result");
  }

  @Override
  public void close() {
    List<ProcessHandle> all =
        Stream.concat(Stream.of(process.toHandle()), process.descendants()).toList();
    all.forEach(ProcessHandle::destroyForcibly);
    process.onExit().join();
  }

  private void connect(Path portFile) {
    List<String> address =
        await()
            .atMost(PATIENCE)
            .ignoreExceptions()
            .until(() -> Files.readAllLines(portFile), lines -> lines.size() == 2);
    socket =
        HttpClient.newHttpClient()
            .newWebSocketBuilder()
            .buildAsync(
                URI.create("ws://127.0.0.1:" + address.get(0) + address.get(1)), new Inbox())
            .join();
    String tab = call("Target.createTarget", Map.of("url", "about:blank")).get("targetId").asText();
    session =
        call("Target.attachToTarget", Map.of("targetId", tab, "flatten", true))
            .get("sessionId")
            .asText();
    call("Runtime.enable", Map.of());
    call("Log.enable", Map.of());
  }

  private final class Inbox implements WebSocket.Listener {
    private final StringBuilder text = new StringBuilder();

    @Override
    public CompletionStage<?> onText(WebSocket from, CharSequence part, boolean last) {
      text.append(part);
      if (last) {
        receive(text.toString());
        text.setLength(0);
      }
      return WebSocket.Listener.super.onText(from, part, last);
    }

    private void receive(String json) {
      try {
        JsonNode message = JSON.readTree(json);
        if (message.has("id")) {
          calls.get(message.get("id").asInt()).complete(message);
        } else if (message.path("method").asText().equals("Runtime.exceptionThrown")
            || message.at("/params/entry/source").asText().equals("security")) {
          errors.add(json);
        }
      } catch (JsonProcessingException e) {
        throw new UncheckedIOException(e);
      }
    }
  }
}
