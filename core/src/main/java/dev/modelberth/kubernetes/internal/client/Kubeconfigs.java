package dev.modelberth.kubernetes.internal.client;

import dev.modelberth.kubernetes.ClusterSetupException;
import io.fabric8.kubernetes.api.model.NamedContext;
import io.fabric8.kubernetes.client.Config;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Finds the cluster to talk to. fabric8 falls back on another context, or on the in-cluster
 * address, when it misses the one asked for. That could deploy to the wrong cluster, so here it is
 * an error.
 */
public final class Kubeconfigs {

  private Kubeconfigs() {}

  public static Config load(@Nullable Path file, @Nullable String context) {
    Config config = file == null ? Config.autoConfigure(context) : read(file, context);
    NamedContext chosen = config.getCurrentContext();
    String where = file == null ? "The kubeconfig" : file.toString();
    if (context != null && (chosen == null || !context.equals(chosen.getName()))) {
      List<String> known = config.getContexts().stream().map(NamedContext::getName).toList();
      throw new ClusterSetupException(
          "%s has no context '%s'. It has %s.".formatted(where, context, known));
    }
    boolean fellBack = config.getMasterUrl().equals(Config.empty().getMasterUrl());
    if (file != null && (chosen == null || (fellBack && !insidePod()))) {
      throw new ClusterSetupException(
          where + " has no current context with a server. Name a context, or set one in it.");
    }
    if (fellBack && !insidePod()) {
      throw new ClusterSetupException(
          "No cluster is configured. Set KUBECONFIG, name a kubeconfig, or run in a pod.");
    }
    return config;
  }

  public static boolean insidePod() {
    return System.getenv("KUBERNETES_SERVICE_HOST") != null;
  }

  private static Config read(Path file, @Nullable String context) {
    if (!Files.isRegularFile(file)) {
      throw new ClusterSetupException("There is no kubeconfig at " + file + ".");
    }
    try {
      return Config.fromKubeconfig(context, file.toAbsolutePath().toFile());
    } catch (RuntimeException e) {
      // The parser's message quotes the file, which holds credentials.
      throw new ClusterSetupException(
          file + " is not a usable kubeconfig. Check it with kubectl config view.");
    }
  }
}
