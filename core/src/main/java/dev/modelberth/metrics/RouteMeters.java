package dev.modelberth.metrics;

import dev.modelberth.chat.Answer;
import dev.modelberth.chat.ChatException;
import dev.modelberth.chat.Routing;
import dev.modelberth.route.RouteListener;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tag;
import io.micrometer.core.instrument.Tags;
import io.micrometer.core.instrument.search.Search;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/**
 * Counts and times this host's replies on routes. Thread-safe. Each meter has the tags {@code
 * route} and {@code release}. Those of a route's last eight releases are kept, so the number of
 * series stays small.
 *
 * <ul>
 *   <li>{@code modelberth.replies}, a timer with the tag {@code finish}
 *   <li>{@code modelberth.replies.tokens}, a counter with the tag {@code type}: input or output
 *   <li>{@code modelberth.replies.failed}, a counter with the tag {@code reason}
 * </ul>
 */
public final class RouteMeters implements RouteListener {
  private static final int RELEASES_KEPT = 8;

  private final MeterRegistry registry;

  /** Each route's releases, with the one that was last heard of at the end. */
  private final Map<String, Set<String>> releases = new ConcurrentHashMap<>();

  public RouteMeters(MeterRegistry registry) {
    this.registry = registry;
  }

  @Override
  public void onReply(Routing routing, Answer answer) {
    Tags tags = tagsOf(routing);
    registry
        .timer(
            "modelberth.replies",
            with(tags, "finish", MicrometerListener.tag(answer.finishReason())))
        .record(answer.reply().latency());
    answer.inputTokens().ifPresent(tokens(tags, "input")::increment);
    answer.outputTokens().ifPresent(tokens(tags, "output")::increment);
  }

  @Override
  public void onFailure(Routing routing, ChatException failure) {
    registry
        .counter(
            "modelberth.replies.failed",
            with(tagsOf(routing), "reason", MicrometerListener.tag(failure.reason())))
        .increment();
  }

  private Counter tokens(Tags tags, String type) {
    return registry.counter("modelberth.replies.tokens", with(tags, "type", type));
  }

  /** As an Iterable, since the Micrometer of Spring Boot 3.5 lacks the methods that take Tags. */
  private static Iterable<Tag> with(Tags tags, String key, String value) {
    return tags.and(key, value);
  }

  private Tags tagsOf(Routing routing) {
    Set<String> known = releases.computeIfAbsent(routing.route(), route -> new LinkedHashSet<>());
    synchronized (known) {
      known.remove(routing.release());
      known.add(routing.release());
      if (known.size() > RELEASES_KEPT) {
        String oldest = known.iterator().next();
        known.remove(oldest);
        Search.in(registry)
            .name(name -> name.startsWith("modelberth.replies"))
            .tags("route", routing.route(), "release", oldest)
            .meters()
            .forEach(registry::remove);
      }
    }
    return Tags.of("route", routing.route(), "release", routing.release());
  }
}
