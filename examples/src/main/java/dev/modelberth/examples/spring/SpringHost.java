package dev.modelberth.examples.spring;

import static dev.modelberth.stress.Percentile.P90;

import dev.modelberth.Modelberth;
import dev.modelberth.Pipeline;
import dev.modelberth.Stages;
import dev.modelberth.kubernetes.Cluster;
import dev.modelberth.kubernetes.KServe;
import dev.modelberth.kubernetes.Placement;
import dev.modelberth.metrics.MicrometerListener;
import dev.modelberth.pipeline.RunResult;
import dev.modelberth.quantize.Recipe;
import dev.modelberth.store.s3.S3Store;
import dev.modelberth.submission.Submission;
import io.micrometer.core.instrument.MeterRegistry;
import java.time.Duration;
import javax.sql.DataSource;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.boot.ApplicationRunner;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.context.annotation.Bean;
import org.springframework.scheduling.annotation.EnableScheduling;
import org.springframework.scheduling.annotation.SchedulingConfigurer;

/**
 * Modelberth as beans of a Spring Boot 3 or 4 application, with the application's own PostgreSQL
 * and metrics. Spring closes them in the right order. This one releases a model to KServe, on CPUs,
 * and exits.
 *
 * <p>Properties: {@code spring.datasource.url}, {@code release.store} (an S3 URL), {@code
 * release.image} (llama-server's) and {@code release.model}.
 */
@SpringBootApplication
@EnableScheduling
public class SpringHost {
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
        .build();
  }

  @Bean
  Modelberth berth(DataSource dataSource, Pipeline release, MeterRegistry meters) {
    return Modelberth.builder()
        .dataSource(dataSource)
        .pipeline(release)
        .listener(new MicrometerListener(meters))
        .open();
  }

  @Bean
  SchedulingConfigurer maintenance(Modelberth berth) {
    return tasks -> tasks.addFixedDelayTask(berth::maintain, Duration.ofSeconds(30));
  }

  @Bean
  ApplicationRunner releaseOne(
      Modelberth berth, Pipeline release, @Value("${release.model}") String model) {
    return arguments -> {
      Submission submission =
          Submission.of(model).generation(g -> g.maxInputTokens(160).maxOutputTokens(8)).build();
      RunResult result = berth.submit(submission, release).await();
      System.out.println(result.get(Stages.STRESS).verdict());
      berth.submissions().teardown(result.submissionId(), "the example is over");
    };
  }
}
