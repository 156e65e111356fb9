package dev.modelberth.internal.serving;

import dev.modelberth.chat.Answer;
import dev.modelberth.chat.Chat;
import dev.modelberth.chat.ChatRequest;
import dev.modelberth.chat.Reply;
import dev.modelberth.format.Conversation;
import java.time.Duration;
import java.util.function.Consumer;

/** A chat whose every reply is an {@link #answer}. */
interface AnsweringChat extends Chat {
  @Override
  Answer answer(ChatRequest request);

  @Override
  default Reply reply(Conversation conversation, Duration deadline) {
    return answer(ChatRequest.builder(conversation).deadline(deadline).build()).reply();
  }

  @Override
  default Reply stream(Conversation conversation, Duration deadline, Consumer<String> pieces) {
    return answer(ChatRequest.builder(conversation).deadline(deadline).onText(pieces).build())
        .reply();
  }
}
