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
import dev.modelberth.route.Route;
import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.UUID;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "chat",
    description = {
      "Talk to a route, or to a deployed model or blend.",
      "Each line of input is a message. /retry asks for another reply, and /quit ends the chat."
    },
    sortOptions = false)
final class ChatCommand extends Subcommand {
  /** The command line's deadline for a reply, which suits a model on a CPU. */
  static final Duration PATIENT = Duration.ofMinutes(2);

  @Parameters(paramLabel = "ID_OR_ROUTE", description = "The submission or route.")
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
  private Duration deadline = PATIENT;

  private final ArrayNode replies = array();
  private Conversation conversation = Conversation.builder().build();
  private @Nullable Conversation lastAsked;
  private final String key = UUID.randomUUID().toString();
  private String release = "";
  private int exit = Exit.OK;

  @Override
  public Integer call() {
    start
        .read(warning -> err().println("warning: " + warning))
        .ifPresent(read -> conversation = read);
    try (Home home = Home.open(this, withDeadline(deadline))) {
      Chat chat = home.berth().chat(id);
      List<String> releases = home.routes().find(id).map(Route::releases).orElse(List.of(id));
      release = releases.get(0);
      // A stream has one candidate, so it would pass over the reward model.
      talk(
          chat,
          !json()
              && releases.stream()
                  .map(each -> home.submissions().get(each).submission())
                  .allMatch(each -> !each.isBlend() && each.generation().bestOf() == 1));
    }
    if (json()) {
      print(object().put("submission_id", release).set("replies", replies));
    }
    return exit;
  }

  static UnaryOperator<ModelberthBuilder> withDeadline(Duration deadline) {
    return berth ->
        berth.chats(chat -> chat.deadline(deadline)).blends(blend -> blend.deadline(deadline));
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
      Answer reply = json() ? chat.answer(request(asked).build()) : show(chat, asked, stream);
      replies.add(ReplyView.json(asked.turns().get(asked.turns().size() - 1).message(), reply));
      conversation = asked.with(Turn.bot(reply.text()));
      reply.routing().ifPresent(routing -> release = routing.release());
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
        answer = chat.answer(request(asked).onText(this::write).build());
      } finally {
        out().println();
      }
    } else {
      answer = chat.answer(request(asked).build());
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

  /** The key keeps the whole chat with one of a route's releases. */
  private ChatRequest.Builder request(Conversation asked) {
    return ChatRequest.builder(asked).key(key);
  }

  private void write(String text) {
    out().print(ReplyView.printable(text));
    out().flush();
  }
}
