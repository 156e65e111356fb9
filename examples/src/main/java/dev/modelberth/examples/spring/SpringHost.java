package dev.modelberth.examples.spring;

import static dev.modelberth.stress.Percentile.P90;

import dev.modelberth.Modelberth;
import dev.modelberth.Pipeline;
import dev.modelberth.Stages;
import dev.modelberth.kubernetes.Cluster;
import dev.modelberth.kubernetes.KServe;
import dev.modelberth.kubernetes.Placement;
import dev.modelberth.metrics.MicrometerListener;
import dev.modelberth.metrics.RouteMeters;
import dev.modelberth.openai.Exchange;
import dev.modelberth.openai.OpenAiHandler;
import dev.modelberth.pipeline.RunResult;
import dev.modelberth.quantize.Recipe;
import dev.modelberth.store.s3.S3Store;
import dev.modelberth.submission.Submission;
import io.micrometer.core.instrument.MeterRegistry;
import jakarta.servlet.http.HttpServlet;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import javax.sql.DataSource;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.boot.ApplicationRunner;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.boot.web.servlet.ServletRegistrationBean;
import org.springframework.context.annotation.Bean;
import org.springframework.core.env.Environment;
import org.springframework.scheduling.annotation.EnableScheduling;
import org.springframework.scheduling.annotation.SchedulingConfigurer;

/**
 * Modelberth as beans of a Spring Boot 3 or 4 application, with the application's own PostgreSQL
 * and metrics. Spring closes them in the right order. This one releases a model to KServe, on CPUs,
 * asks its route for a reply through the application's own web server, and exits.
 *
 * <p>Properties: {@code spring.datasource.url}, {@code release.store} (an S3 URL), {@code
 * release.image} (llama-server's), {@code release.model} and {@code release.api-key}.
 */
@SpringBootApplication
@EnableScheduling
public class SpringHost {
  private static final String ROUTE = "chat";

  public static void main(String[] args) {
    SpringApplication.run(SpringHost.class, args).close();
  }

  @Bean
  Cluster cluster() {
    return Cluster.builder().build();
  }

  @Bean
  S3Store store(@Value("${release.store}") String url) {
    return S3Store.fromEnvironment(url);
  }

  @Bean
  Pipeline release(S3Store store, Cluster cluster, @Value("${release.image}") String image) {
    Placement cpus = Placement.onCpu().image(image).cpu("2").memory("4Gi").build();
    return Pipeline.builder("release")
        .upload(Recipe.q8(), store)
        .deploy(KServe.builder(cluster).placement(cpus).storageSecret("model-store").build())
        .stress(check -> check.requests(5).require(P90, Duration.ofSeconds(20)))
        .promote(ROUTE)
        .build();
  }

  @Bean
  Modelberth berth(DataSource dataSource, Pipeline release, MeterRegistry meters) {
    return Modelberth.builder()
        .dataSource(dataSource)
        .pipeline(release)
        .listener(new MicrometerListener(meters))
        .routeListener(new RouteMeters(meters))
        .open();
  }

  @Bean
  SchedulingConfigurer maintenance(Modelberth berth) {
    return tasks -> tasks.addFixedDelayTask(berth::maintain, Duration.ofSeconds(30));
  }

  @Bean
  ServletRegistrationBean<HttpServlet> openAi(
      Modelberth berth, @Value("${release.api-key}") String key) {
    OpenAiHandler handler = OpenAiHandler.builder(berth.catalog()).apiKey(key).build();
    return new ServletRegistrationBean<>(
        new HttpServlet() {
          @Override
          protected void service(HttpServletRequest request, HttpServletResponse response)
              throws IOException {
            handler.handle(new ServletExchange(request, response));
          }
        },
        "/v1/*");
  }

  @Bean
  ApplicationRunner releaseOne(Modelberth berth, Pipeline release, Environment properties) {
    return arguments -> {
      String model = properties.getRequiredProperty("release.model");
      Submission submission =
          Submission.of(model).generation(g -> g.maxInputTokens(160).maxOutputTokens(8)).build();
      RunResult result = berth.submit(submission, release).await();
      System.out.println(result.get(Stages.STRESS).verdict());
      System.out.println(askForAStream(properties));
      berth.routes().remove(ROUTE, "the example is over");
      berth.submissions().teardown(result.submissionId(), "the example is over");
    };
  }

  private static String askForAStream(Environment properties)
      throws IOException, InterruptedException {
    String body =
        """
      {"model": "%s", "stream": true, "messages": [{"role": "user", "content": "Hello"}]}
      """
            .formatted(ROUTE);
    HttpRequest request =
        HttpRequest.newBuilder(
                URI.create(
                    properties.resolveRequiredPlaceholders(
                        "http://127.0.0.1:${local.server.port}/v1/chat/completions")))
            .header("Authorization", "Bearer " + properties.getRequiredProperty("release.api-key"))
            .header("Content-Type", "application/json")
            .POST(HttpRequest.BodyPublishers.ofString(body))
            .build();
    return HttpClient.newHttpClient().send(request, HttpResponse.BodyHandlers.ofString()).body();
  }

  /** All that it takes to mount the handler in a servlet container. */
  private record ServletExchange(HttpServletRequest request, HttpServletResponse response)
      implements Exchange {
    @Override
    public String method() {
      return request.getMethod();
    }

    @Override
    public String path() {
      return request.getRequestURI();
    }

    @Override
    public Optional<String> header(String name) {
      return Optional.ofNullable(request.getHeader(name));
    }

    @Override
    public InputStream body() throws IOException {
      return request.getInputStream();
    }

    @Override
    public OutputStream respond(int status, Map<String, String> headers) throws IOException {
      response.setStatus(status);
      headers.forEach(response::setHeader);
      return response.getOutputStream();
    }
  }
}
