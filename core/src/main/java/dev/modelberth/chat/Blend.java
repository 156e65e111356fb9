package dev.modelberth.chat;

import dev.modelberth.chat.ChatException.Reason;
import dev.modelberth.format.Conversation;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Several models that answer as one. Each reply comes from one member, with that member's own
 * formatter, parameters and reward model.
 *
 * <p>A member that fails gives way to another. So that a hung one leaves time for that, a member
 * gets half of the time that is left, and the last one all of it. A member whose breaker is open is
 * not tried. A stream fails over only until its first piece has been handed over.
 *
 * <p>A blend has no threads and does not own its members, so there is nothing to close.
 */
public final class Blend implements Chat {
  /** A model of a blend, and its share of the replies relative to the other members' weights. */
  public record Member(Chat chat, double weight) {
    public Member {
      if (!(weight > 0) || Double.isInfinite(weight)) {
        throw new IllegalArgumentException(
            "The weight of " + chat.name() + " must be a positive number, but is " + weight + ".");
      }
    }

    public String name() {
      return chat.name();
    }
  }

  private final String name;
  private final List<Member> members;
  private final Router router;
  private final Duration deadline;

  private Blend(Builder builder) {
    this.name = builder.name;
    this.members = List.copyOf(builder.members.values());
    this.router = builder.router;
    this.deadline = builder.deadline;
  }

  public static Builder builder(String name) {
    return new Builder(name);
  }

  @Override
  public String name() {
    return name;
  }

  public List<Member> members() {
    return members;
  }

  @Override
  public Duration deadline() {
    return deadline;
  }

  @Override
  public boolean isAvailable() {
    return members.stream().anyMatch(member -> member.chat().isAvailable());
  }

  @Override
  public Reply reply(Conversation conversation, Duration deadline) {
    return answer(ChatRequest.builder(conversation).deadline(deadline).build()).reply();
  }

  @Override
  public Reply stream(Conversation conversation, Duration deadline, Consumer<String> pieces) {
    return answer(ChatRequest.builder(conversation).deadline(deadline).onText(pieces).build())
        .reply();
  }

  @Override
  public Answer answer(ChatRequest request) {
    AtomicBoolean silent = new AtomicBoolean(true);
    Consumer<String> heard = piece -> silent.set(false);
    ChatRequest.Builder watched = request.toBuilder();
    request.onText().map(heard::andThen).ifPresent(watched::onText);
    request.onReasoning().map(heard::andThen).ifPresent(watched::onReasoning);
    Duration allowed = request.deadline().orElse(this.deadline);
    if (allowed.compareTo(this.deadline) >= 0) {
      watched.deadlineSetByHost();
    }
    Deadline deadline = new Deadline(allowed);
    Map<String, RuntimeException> failures = new LinkedHashMap<>();
    Optional<Deadline> toBegin = request.beginWithin().map(Deadline::new);
    while (!deadline.passed() && toBegin.filter(Deadline::passed).isEmpty()) {
      List<Member> untried =
          members.stream()
              .filter(member -> !failures.containsKey(member.name()))
              .filter(member -> member.chat().isAvailable())
              .toList();
      if (untried.isEmpty()) {
        break;
      }
      Chat chat = route(request.conversation(), untried).chat();
      Duration share = untried.size() == 1 ? deadline.left() : half(deadline.left());
      toBegin
          .map(Deadline::left)
          .map(left -> untried.size() == 1 ? left : half(left))
          .ifPresent(watched::beginWithin);
      try {
        Answer answer =
            chat.answer(watched.deadline(Deadline.shorter(share, chat.deadline())).build());
        return answer.toBuilder().reply(afterFailures(answer.reply(), failures, deadline)).build();
      } catch (RuntimeException e) {
        if (Thread.currentThread().isInterrupted() || !silent.get()) {
          throw e;
        }
        failures.put(chat.name(), e);
      }
    }
    throw noReply(failures);
  }

  private static Duration half(Duration time) {
    return Duration.ofMillis((time.toMillis() + 1) / 2);
  }

  private Member route(Conversation conversation, List<Member> untried) {
    @Nullable Member member = router.choose(conversation, untried);
    if (member == null || !untried.contains(member)) {
      throw new IllegalStateException(
          "The router of %s must return one of the members that it is given: %s."
              .formatted(name, untried.stream().map(Member::name).toList()));
    }
    return member;
  }

  private static Reply afterFailures(
      Reply reply, Map<String, RuntimeException> failures, Deadline deadline) {
    List<String> failed = new ArrayList<>(failures.keySet());
    failed.addAll(reply.failedMembers());
    return new Reply(
        reply.model(),
        reply.candidates(),
        reply.scores(),
        reply.chosen(),
        reply.rewardFailure(),
        failed,
        deadline.elapsed());
  }

  private RuntimeException noReply(Map<String, RuntimeException> failures) {
    if (!failures.isEmpty()
        && failures.values().stream().allMatch(IllegalArgumentException.class::isInstance)) {
      return failures.values().iterator().next();
    }
    String causes =
        members.stream()
            .map(member -> whyNot(member, failures.get(member.name())))
            .collect(Collectors.joining(" "));
    ChatException error =
        new ChatException(Reason.NO_MEMBER, "No member of " + name + " replied. " + causes, null);
    failures.values().forEach(error::addSuppressed);
    return error;
  }

  private static String whyNot(Member member, @Nullable RuntimeException failure) {
    if (failure != null) {
      return String.valueOf(failure.getMessage());
    }
    boolean available = member.chat().isAvailable();
    return member.name() + (available ? " was not tried in time." : " is not available.");
  }

  /** Collects the members of a blend. Not thread-safe. */
  public static final class Builder {
    private final String name;
    private final Map<String, Member> members = new LinkedHashMap<>();
    private Router router = Router.byWeight();
    private Duration deadline = DEFAULT_DEADLINE;

    private Builder(String name) {
      this.name = name;
    }

    /** Adds a member. Weights need not add up to anything. */
    public Builder member(Chat chat, double weight) {
      if (members.putIfAbsent(chat.name(), new Member(chat, weight)) != null) {
        throw new IllegalArgumentException(chat.name() + " is already a member of " + name + ".");
      }
      return this;
    }

    /** Default: {@link Router#byWeight()}. */
    public Builder router(Router router) {
      this.router = router;
      return this;
    }

    /** The time that a reply may take, failover included. Default: 12 seconds. */
    public Builder deadline(Duration deadline) {
      this.deadline = Deadline.requirePositive("The deadline", deadline);
      return this;
    }

    public Blend build() {
      if (members.isEmpty()) {
        throw new IllegalArgumentException("The blend " + name + " needs at least one member.");
      }
      return new Blend(this);
    }
  }
}
