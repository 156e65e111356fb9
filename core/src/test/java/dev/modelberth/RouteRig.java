package dev.modelberth;

import com.sun.net.httpserver.HttpExchange;
import dev.modelberth.chat.Chat;
import dev.modelberth.chat.ChatRequest;
import dev.modelberth.route.Routes;
import java.io.IOException;
import java.util.concurrent.Semaphore;
import org.junit.jupiter.api.BeforeEach;

/** A host with a route named {@code chat}, whose stable release answers "one". */
abstract class RouteRig extends ServingRig {
  static final String ROUTE = "chat";

  String one;
  Routes routes;
  Chat chat;

  @BeforeEach
  final void openARoute() {
    one = release(serving("one").promote(ROUTE));
    routes = berth.routes();
    chat = berth.chat(ROUTE);
  }

  static String ask(Chat chat, Object key) {
    return chat.answer(ChatRequest.builder(HELLO).key(key.toString()).build()).text();
  }

  static void refuse(HttpExchange exchange) throws IOException {
    try (exchange) {
      exchange.sendResponseHeaders(500, -1);
    }
  }

  /** Holds the replies of an image until permits are released. */
  Semaphore hold(String image) {
    Semaphore held = new Semaphore(0);
    servers.scripts.put(
        image,
        exchange -> {
          try {
            held.acquire();
            servers.reply(exchange, image);
          } catch (InterruptedException e) {
            exchange.close();
          }
        });
    return held;
  }
}
