package dev.modelberth.examples.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.node.ArrayNode;
import dev.modelberth.ModelberthBuilder;
import dev.modelberth.chat.Answer;
import dev.modelberth.chat.Chat;
import dev.modelberth.chat.ChatException;
import dev.modelberth.chat.ChatRequest;
import dev.modelberth.chat.FinishReason;
import dev.modelberth.chat.Reply;
import dev.modelberth.format.Conversation;
import dev.modelberth.format.Role;
import dev.modelberth.format.Turn;
import dev.modelberth.submission.Submission;
import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "chat",
    description = {
      "Talk to a deployed model or blend.",
      "Each line of input is a message. /retry asks for another reply, and /quit ends the chat."
    },
    sortOptions = false)
final class ChatCommand extends Subcommand {
  @Parameters(paramLabel = "ID", description = "The submission.")
  private String id = "";

  @Option(
      names = {"-m", "--message"},
      paramLabel = "TEXT",
      description = "Say this, and read no input. May be repeated.")
  private List<String> messages = new ArrayList<>();

  @Option(names = "--candidates", description = "Show every candidate and its score.")
  private boolean candidates;

  @Mixin private ConversationOptions start = new ConversationOptions();

  @Option(names = "--reasoning", description = "Show each reply's reasoning.")
  private boolean reasoning;

  @Option(names = "--deadline", paramLabel = "TIME", description = "For a reply. Default: 2m")
  private Duration deadline = Duration.ofMinutes(2);

  private final ArrayNode replies = array();
  private Conversation conversation = Conversation.builder().build();
  private @Nullable Conversation lastAsked;
  private int exit = Exit.OK;

  @Override
  public Integer call() {
    start
        .read(warning -> err().println("warning: " + warning))
        .ifPresent(read -> conversation = read);
    try (Home home = Home.open(this, this::withDeadline)) {
      Chat chat = home.berth().chat(id);
      Submission submission = home.submissions().get(id).submission();
      // A stream has one candidate, so it would pass over the reward model.
      talk(chat, !json() && !submission.isBlend() && submission.generation().bestOf() == 1);
    }
    if (json()) {
      print(object().put("submission_id", id).set("replies", replies));
    }
    return exit;
  }

  private ModelberthBuilder withDeadline(ModelberthBuilder berth) {
    return berth.chats(chat -> chat.deadline(deadline)).blends(blend -> blend.deadline(deadline));
  }

  private void talk(Chat chat, boolean stream) {
    Iterator<String> input =
        messages.isEmpty()
            ? new BufferedReader(new InputStreamReader(terminal().in(), UTF_8)).lines().iterator()
            : messages.iterator();
    if (!json()
        && conversation.turns().size() == 1
        && conversation.turns().get(0).role() == Role.BOT) {
      err()
          .println(
              ReplyView.printable(
                  conversation.botName() + ": " + conversation.turns().get(0).message()));
    }
    for (cueUser(); input.hasNext(); cueUser()) {
      String line = input.next().strip();
      if (line.equals("/quit")) {
        return;
      } else if (line.equals("/retry")) {
        retry(chat, stream);
      } else if (!line.isEmpty()) {
        ask(chat, conversation.with(Turn.user(line)), stream);
      }
    }
  }

  private void cueUser() {
    if (terminal().interactive() && messages.isEmpty()) {
      err().print(ReplyView.printable(conversation.userName()) + ": ");
      err().flush();
    }
  }

  private void retry(Chat chat, boolean stream) {
    if (lastAsked == null) {
      err().println("There is no reply to retry yet.");
    } else {
      ask(chat, lastAsked, stream);
    }
  }

  private void ask(Chat chat, Conversation asked, boolean stream) {
    lastAsked = asked;
    try {
      Answer reply = json() ? chat.answer(ChatRequest.of(asked)) : show(chat, asked, stream);
      replies.add(ReplyView.json(asked.turns().get(asked.turns().size() - 1).message(), reply));
      conversation = asked.with(Turn.bot(reply.text()));
    } catch (ChatException e) {
      if (json()) {
        throw e;
      }
      err().println("error: " + ReplyView.printable(String.valueOf(e.getMessage())));
      exit = Exit.FAILED;
    }
  }

  private Answer show(Chat chat, Conversation asked, boolean stream) {
    String cue = asked.botName() + ": ";
    Answer answer;
    if (stream) {
      write(cue);
      try {
        answer = chat.answer(ChatRequest.builder(asked).onText(this::write).build());
      } finally {
        out().println();
      }
    } else {
      answer = chat.answer(ChatRequest.of(asked));
      write(cue + answer.text() + System.lineSeparator());
    }
    if (reasoning && !answer.reasoning().isEmpty()) {
      out().println("  thought: " + ReplyView.printable(answer.reasoning()));
    }
    if (answer.finishReason() == FinishReason.LENGTH_WHILE_THINKING) {
      err().println("warning: the model spent all of max_output_tokens on thinking.");
    }
    Reply reply = answer.reply();
    if (candidates) {
      out().println(ReplyView.candidates(reply));
    }
    reply
        .failedMembers()
        .forEach(member -> err().println("warning: " + member + " gave no reply."));
    reply
        .rewardFailure()
        .ifPresent(why -> err().println("warning: this is the first candidate. " + why));
    return answer;
  }

  private void write(String text) {
    out().print(ReplyView.printable(text));
    out().flush();
  }
}
