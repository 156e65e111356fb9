package dev.modelberth.stress;

import dev.modelberth.stress.internal.load.ProtocolKind;
import java.util.Objects;
import java.util.function.UnaryOperator;

/** The route that a check calls. KServe's {@code /openai} is the endpoint's path prefix. */
public final class Protocol {
  private static final Protocol COMPLETIONS =
      new Protocol(ProtocolKind.COMPLETIONS, UnaryOperator.identity());
  private static final Protocol CHAT = new Protocol(ProtocolKind.CHAT, UnaryOperator.identity());

  final ProtocolKind kind;
  final UnaryOperator<String> body;

  private Protocol(ProtocolKind kind, UnaryOperator<String> body) {
    this.kind = kind;
    this.body = Objects.requireNonNull(body);
  }

  /** {@code /v1/completions}, with prompts as text or ids. This is the default. */
  public static Protocol completions() {
    return COMPLETIONS;
  }

  /** {@code /v1/chat/completions}, with prompts as messages. A text is one user message. */
  public static Protocol chat() {
    return CHAT;
  }

  /**
   * KServe's V1 protocol, {@code /v1/models/NAME:predict}, which has no path prefix and no streams.
   * A reply succeeds if it holds {@code predictions}.
   *
   * @param body makes the whole JSON body from a prompt's text, which it must escape. It is called
   *     from several threads at once.
   */
  public static Protocol predict(UnaryOperator<String> body) {
    return new Protocol(ProtocolKind.PREDICT, body);
  }
}
