package dev.modelberth.examples.arena;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.sun.net.httpserver.Headers;
import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import dev.modelberth.Modelberth;
import dev.modelberth.NoOpponentException;
import dev.modelberth.chat.ChatException;
import dev.modelberth.submission.UnknownSubmissionException;
import java.io.IOException;
import java.io.InputStream;
import java.net.InetSocketAddress;
import java.net.URI;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** The web server, on loopback. It has no accounts, so it answers only its own pages. */
final class Site implements AutoCloseable {
  private static final int MAX_BODY_BYTES = 1 << 20;
  private static final String JSON = "application/json";
  private static final Pattern LOCAL_HOST = Pattern.compile("(127\\.0\\.0\\.1|localhost)(:\\d+)?");
  private static final Pattern SUBMISSION =
      Pattern.compile("/submissions/([\\w-]+)(|\\.txt|\\.json)");

  private final ObjectMapper mapper = new ObjectMapper();
  private final ExecutorService threads = Executors.newFixedThreadPool(8);
  private final Modelberth berth;
  private final HttpServer server;

  private record Response(int status, String type, String body) {
    static Response of(Html page) {
      return new Response(200, "text/html", page.toString());
    }

    static Response of(JsonNode value) {
      return new Response(200, JSON, value.toString());
    }
  }

  private Site(Modelberth berth, HttpServer server) {
    this.berth = berth;
    this.server = server;
  }

  static Site start(Modelberth berth, int port) throws IOException {
    @SuppressWarnings("AddressSelection") // A literal has one address.
    InetSocketAddress address = new InetSocketAddress("127.0.0.1", port);
    Site site = new Site(berth, HttpServer.create(address, 0));
    site.server.createContext("/", site::handle);
    site.server.setExecutor(site.threads);
    site.server.start();
    return site;
  }

  URI url() {
    return URI.create("http://127.0.0.1:" + server.getAddress().getPort() + "/");
  }

  @Override
  public void close() {
    server.stop(0);
    threads.shutdownNow();
  }

  private void handle(HttpExchange exchange) throws IOException {
    try (exchange) {
      Response response = respond(exchange);
      Headers headers = exchange.getResponseHeaders();
      headers.set("Content-Type", response.type() + "; charset=utf-8");
      headers.set(
          "Content-Security-Policy", "default-src 'self'; img-src data:; frame-ancestors 'none'");
      headers.set("X-Content-Type-Options", "nosniff");
      headers.set("Cache-Control", "no-store");
      byte[] body = response.body().getBytes(UTF_8);
      exchange.sendResponseHeaders(response.status(), body.length);
      exchange.getResponseBody().write(body);
    }
  }

  private Response respond(HttpExchange exchange) throws IOException {
    String path = exchange.getRequestURI().getPath();
    Headers headers = exchange.getRequestHeaders();
    // Another site's page can reach this port through a name of its own, or by posting a form.
    if (!LOCAL_HOST.matcher(String.valueOf(headers.getFirst("Host"))).matches()) {
      return error(path, 403, "Open this site at " + url());
    }
    try {
      if (exchange.getRequestMethod().equals("GET")) {
        return get(path);
      }
      return exchange.getRequestMethod().equals("POST")
              && String.valueOf(headers.getFirst("Content-Type")).startsWith(JSON)
          ? post(path, exchange.getRequestBody())
          : error(path, 400, "Send a GET, or a POST of JSON.");
    } catch (UnknownSubmissionException e) {
      return error(path, 404, e.getMessage());
    } catch (IllegalArgumentException | JsonProcessingException e) {
      return error(path, 400, e.getMessage());
    } catch (NoOpponentException e) {
      return error(path, 503, BattlePage.whyNoBattle(berth.submissions()));
    } catch (ChatException e) {
      return error(
          path,
          503,
          e.reason() == ChatException.Reason.DEADLINE
              ? "A model took too long to reply. Try again."
              : "A model gave no reply. If its server has died, it is restarted within a minute.");
    } catch (RuntimeException e) {
      return error(path, 500, e.toString());
    }
  }

  private Response get(String path) throws IOException {
    Matcher submission = SUBMISSION.matcher(path);
    if (submission.matches()) {
      String id = submission.group(1);
      return switch (submission.group(2)) {
        case ".txt" -> new Response(200, "text/plain", berth.records().export(id).toText());
        case ".json" -> new Response(200, JSON, berth.records().export(id).toJson());
        default -> Response.of(SubmissionPage.render(berth, id));
      };
    }
    return switch (path) {
      case "/" -> Response.of(LeaderboardPage.render(berth));
      case "/battle" -> Response.of(BattlePage.render());
      case "/routes" -> Response.of(RoutesPage.render(berth));
      case "/site.css" -> resource("site.css", "text/css");
      case "/battle.js", "/live.js", "/routes.js" -> resource(path.substring(1), "text/javascript");
      default -> error(path, 404, "There is no such page.");
    };
  }

  private Response post(String path, InputStream in) throws IOException {
    byte[] body = in.readNBytes(MAX_BODY_BYTES + 1);
    if (body.length > MAX_BODY_BYTES) {
      return error(path, 413, "A request has at most 1 MiB.");
    }
    return switch (path) {
      case "/api/battles" -> Response.of(BattlePage.start(berth.arena(), mapper.readTree(body)));
      case "/api/votes" -> Response.of(BattlePage.vote(berth.arena(), mapper.readTree(body)));
      case "/api/replies" -> Response.of(RoutesPage.reply(berth, mapper.readTree(body)));
      case "/api/releases" -> Response.of(RoutesPage.release(berth, mapper.readTree(body)));
      default -> error(path, 404, "There is no such call.");
    };
  }

  private Response error(String path, int status, @Nullable String message) {
    if (path.startsWith("/api/")) {
      return new Response(status, JSON, mapper.createObjectNode().put("error", message).toString());
    }
    Html content =
        Html.of("<header><div><h1>{}</h1><p>{}</p></div></header>", status, "" + message);
    return new Response(status, "text/html", Layout.page("Error", "", false, content).toString());
  }

  private static Response resource(String name, String type) throws IOException {
    try (InputStream in = requireNonNull(Site.class.getResourceAsStream(name))) {
      return new Response(200, type, new String(in.readAllBytes(), UTF_8));
    }
  }
}
