import com.openai.client.OpenAIClient;
import com.openai.client.okhttp.OpenAIOkHttpClient;
import com.openai.errors.BadRequestException;
import com.openai.helpers.ChatCompletionAccumulator;
import com.openai.models.chat.completions.ChatCompletion;
import com.openai.models.chat.completions.ChatCompletionCreateParams;
import com.openai.models.chat.completions.ChatCompletionStreamOptions;
import dev.langchain4j.data.message.UserMessage;
import dev.langchain4j.model.chat.response.ChatResponse;
import dev.langchain4j.model.chat.response.StreamingChatResponseHandler;
import dev.langchain4j.model.openai.OpenAiStreamingChatModel;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Collectors;
import org.springframework.ai.chat.prompt.Prompt;
import org.springframework.ai.openai.OpenAiChatModel;
import org.springframework.ai.openai.OpenAiChatOptions;

/** Three Java clients against {@code serve}. Each must get the same text, whole and streamed. */
record Clients(String url, String release) {
  private static final String KEY = System.getenv("MODELBERTH_API_KEY");
  private static final String QUESTION = "What is the capital of France?";

  /** Arguments: the URL, and the release behind the route {@code guide}. */
  public static void main(String[] args) {
    Clients clients = new Clients(args[0], args[1]);
    clients.official();
    clients.springAi();
    clients.langChain4j();
    System.exit(0); // The clients leave threads behind.
  }

  private void official() {
    OpenAIClient client =
        OpenAIOkHttpClient.builder().baseUrl(url).apiKey(KEY).responseValidation(true).build();
    ChatCompletionCreateParams ask =
        ChatCompletionCreateParams.builder()
            .model("guide")
            .temperature(0)
            .addUserMessage(QUESTION)
            .build();
    ChatCompletion whole = client.chat().completions().create(ask);
    ChatCompletionAccumulator chunks = ChatCompletionAccumulator.create();
    ChatCompletionStreamOptions withUsage =
        ChatCompletionStreamOptions.builder().includeUsage(true).build();
    client
        .chat()
        .completions()
        .createStreaming(ask.toBuilder().streamOptions(withUsage).build())
        .stream()
        .forEach(chunks::accumulate);
    require(client.models().list().data().get(0).id().equals("guide"), "the list of models");
    require(chunks.chatCompletion().usage().equals(whole.usage()), "the stream's usage");
    try {
      client.chat().completions().create(ask.toBuilder().n(2).build());
      require(false, "a refusal");
    } catch (BadRequestException e) {
      require(e.param().orElseThrow().equals("n"), "the refusal's parameter");
    }
    check(
        "openai-java",
        textOf(whole),
        textOf(chunks.chatCompletion()),
        whole.model(),
        whole.usage().orElseThrow().completionTokens());
  }

  private static String textOf(ChatCompletion completion) {
    return completion.choices().get(0).message().content().orElseThrow();
  }

  private void springAi() {
    OpenAiChatModel model =
        OpenAiChatModel.builder()
            .options(
                OpenAiChatOptions.builder()
                    .baseUrl(url)
                    .apiKey(KEY)
                    .model("guide")
                    .temperature(0.0)
                    .build())
            .build();
    var whole = model.call(new Prompt(QUESTION));
    String streamed = model.stream(QUESTION).collect(Collectors.joining()).block();
    check(
        "Spring AI",
        whole.getResult().getOutput().getText(),
        streamed,
        whole.getMetadata().getModel(),
        whole.getMetadata().getUsage().getCompletionTokens());
  }

  private void langChain4j() {
    ChatResponse whole =
        dev.langchain4j.model.openai.OpenAiChatModel.builder()
            .baseUrl(url)
            .apiKey(KEY)
            .modelName("guide")
            .temperature(0.0)
            .build()
            .chat(UserMessage.from(QUESTION));
    StringBuilder pieces = new StringBuilder();
    CompletableFuture<String> streamed = new CompletableFuture<>();
    OpenAiStreamingChatModel.builder()
        .baseUrl(url)
        .apiKey(KEY)
        .modelName("guide")
        .temperature(0.0)
        .build()
        .chat(
            QUESTION,
            new StreamingChatResponseHandler() {
              @Override
              public void onPartialResponse(String piece) {
                pieces.append(piece);
              }

              @Override
              public void onCompleteResponse(ChatResponse response) {
                streamed.complete(pieces.toString());
              }

              @Override
              public void onError(Throwable error) {
                streamed.completeExceptionally(error);
              }
            });
    check(
        "LangChain4j",
        whole.aiMessage().text(),
        streamed.join(),
        whole.modelName(),
        whole.tokenUsage().outputTokenCount());
  }

  private void check(String client, String whole, String streamed, String model, long tokens) {
    require(
        whole.contains("Paris") && whole.equals(streamed),
        client + "'s " + whole + " and " + streamed);
    require(model.equals(release) && tokens > 0, client + "'s model and usage");
    System.out.println(client + ": " + whole);
  }

  private static void require(boolean holds, String what) {
    if (!holds) {
      System.err.println("Wrong: " + what);
      System.exit(1);
    }
  }
}
