package dev.modelberth.deploy;

import dev.modelberth.deploy.DeploymentListener.Phase;
import dev.modelberth.deploy.internal.Readiness;
import dev.modelberth.inference.Credentials;
import dev.modelberth.inference.Dialect;
import dev.modelberth.inference.Endpoint;
import dev.modelberth.inference.InferenceException;
import dev.modelberth.inference.InferenceException.Reason;
import dev.modelberth.inference.ServedModel;
import io.github.resilience4j.retry.Retry;
import io.github.resilience4j.retry.RetryConfig;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;

/**
 * Uses a server that someone else runs, for a team that has only a URL.
 *
 * <p>To deploy is to check that the server lists the model, has context enough and answers a real
 * request. Nothing is uploaded, and stop and teardown do nothing. That the server has the
 * submission's weights under that name is taken on trust.
 */
public final class ExistingServer implements Deployer {
  private static final String KIND = "existing-server";
  private static final String ENDPOINT = "endpoint";
  private static final String CLASSIFIER = "classifier";
  private static final Duration TIMEOUT = Duration.ofMinutes(1);
  private static final RetryConfig RETRY =
      RetryConfig.custom()
          .maxAttempts(3)
          .waitDuration(Duration.ofMillis(250))
          .retryOnException(
              e ->
                  e instanceof InferenceException failure
                      && failure.isTransient()
                      && failure.reason() != Reason.TIMEOUT)
          .build();

  private interface Check<T> {
    T run() throws InterruptedException;
  }

  private final Endpoint endpoint;
  private final Credentials credentials;

  private ExistingServer(Endpoint endpoint, Credentials credentials) {
    this.endpoint = endpoint;
    this.credentials = credentials;
  }

  /** The model of that name at that URL. vLLM and llama-server are recognised as such. */
  public static ExistingServer at(String url, String model) {
    return at(Endpoint.of(url, model));
  }

  /** An endpoint whose credential, if it names one, is an environment variable. */
  public static ExistingServer at(Endpoint endpoint) {
    return at(endpoint, Credentials.environment());
  }

  /** An endpoint whose credential the host looks up. */
  public static ExistingServer at(Endpoint endpoint, Credentials credentials) {
    return new ExistingServer(endpoint, credentials);
  }

  @Override
  public String kind() {
    return KIND;
  }

  @Override
  public boolean needsArtifact() {
    return false;
  }

  @Override
  public DeploymentPlan plan(DeploymentRequest request) {
    try (Readiness readiness = new Readiness(credentials)) {
      inspect(readiness, request);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new DeploymentFailedException("Interrupted while checking " + endpoint + ".", e);
    }
    return DeploymentPlan.of(List.of("uses " + endpoint + " as it is"), List.of());
  }

  @Override
  public DeploymentRef locate(DeploymentRequest request) {
    String classifier = Boolean.toString(Readiness.isClassifier(request));
    return new DeploymentRef(
        KIND,
        request.name(),
        request.owner(),
        Map.of(ENDPOINT, endpoint.toJson(), CLASSIFIER, classifier));
  }

  @Override
  public Deployment deploy(DeploymentRequest request, DeploymentListener listener)
      throws InterruptedException {
    listener.onPhase(Phase.CHECKING, endpoint.toString());
    try (Readiness readiness = new Readiness(credentials)) {
      Endpoint served = inspect(readiness, request);
      boolean classifier = Readiness.isClassifier(request);
      return check(
          () -> {
            readiness.answer(served, classifier, request.generation().bestOf(), TIMEOUT);
            return Deployment.of(locate(request), served);
          });
    }
  }

  @Override
  public boolean isServing(DeploymentRef ref) throws InterruptedException {
    Endpoint recorded = Endpoint.parse(ref.attribute(ENDPOINT));
    try (Readiness readiness = new Readiness(credentials)) {
      Endpoint served = withDialect(recorded, readiness.listed(recorded, TIMEOUT));
      readiness.answer(served, Boolean.parseBoolean(ref.attribute(CLASSIFIER)), 1, TIMEOUT);
      return true;
    } catch (InferenceException notServing) {
      return false;
    }
  }

  @Override
  public void stop(DeploymentRef ref) {}

  @Override
  public void teardown(DeploymentRef ref) {}

  /** Always empty: the server is not ours to sweep. */
  @Override
  public List<DeploymentRef> list(String owner, Path workFolder) {
    return List.of();
  }

  private Endpoint inspect(Readiness readiness, DeploymentRequest request)
      throws InterruptedException {
    ServedModel model = check(() -> readiness.listed(endpoint, TIMEOUT));
    Readiness.requireContext(request, model.contextLength().orElse(0), endpoint.toString());
    Endpoint served = withDialect(endpoint, model);
    Readiness.requireSampling(request, served.dialect());
    return served;
  }

  private <T> T check(Check<T> check) throws InterruptedException {
    try {
      return Retry.of(KIND, RETRY).executeCallable(check::run);
    } catch (InferenceException e) {
      if (e.reason() == Reason.REJECTED || e.reason() == Reason.UNAUTHORIZED) {
        throw new DeploymentRefusedException("Can't use " + endpoint + ": " + e.getMessage(), e);
      }
      throw new DeploymentFailedException(endpoint + " is not serving: " + e.getMessage(), e);
    } catch (InterruptedException | RuntimeException e) {
      throw e;
    } catch (Exception e) {
      throw new IllegalStateException("A check throws no other checked exception", e);
    }
  }

  private static Endpoint withDialect(Endpoint endpoint, ServedModel model) {
    return endpoint.dialect() == Dialect.OPENAI
        ? endpoint.toBuilder().dialect(model.dialect()).build()
        : endpoint;
  }
}
