package dev.modelberth.kubernetes.internal.client;

import dev.modelberth.kubernetes.ClusterSetupException;
import io.fabric8.kubernetes.api.model.APIResourceList;
import io.fabric8.kubernetes.api.model.authorization.v1.SelfSubjectAccessReview;
import io.fabric8.kubernetes.api.model.authorization.v1.SelfSubjectAccessReviewBuilder;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Asks the cluster whether it will let us do all that a piece of work needs, before any of it. */
public final class PermissionCheck {
  record Permission(String verb, String group, String resource, String subresource) {
    static Stream<Permission> on(String group, String resource, String... verbs) {
      return Stream.of(verbs).map(verb -> new Permission(verb, group, resource, ""));
    }

    @Override
    public String toString() {
      return verb + " " + resource + (subresource.isEmpty() ? "" : "/" + subresource);
    }
  }

  private static final List<Permission> READ_PODS =
      List.of(new Permission("list", "", "pods", ""), new Permission("get", "", "pods", "log"));

  private PermissionCheck() {}

  public static void forJobs(ApiClient api) {
    requireNamespace(api);
    require(
        api,
        Stream.concat(
            Permission.on("batch", "jobs", "get", "list", "create", "delete"),
            Permission.on("", "events", "list")));
  }

  public static void forKServe(ApiClient api) {
    ResourceKind kind = ResourceKind.INFERENCE_SERVICE;
    requireNamespace(api);
    Optional<APIResourceList> served =
        api.call("look for KServe", c -> Optional.ofNullable(c.getApiResources(kind.apiVersion())));
    if (served.stream()
        .flatMap(list -> list.getResources().stream())
        .noneMatch(resource -> resource.getName().equals(kind.plural()))) {
      throw new ClusterSetupException(
          "%s has no CRD %s.%s (%s). Install KServe 0.16 or later."
              .formatted(api.server(), kind.plural(), kind.group(), kind.version()));
    }
    require(
        api,
        Stream.concat(
            Permission.on(kind.group(), kind.plural(), "get", "list", "create", "update", "delete"),
            Permission.on("apps", "deployments", "list")));
  }

  /** An account that may not read namespaces learns of a missing one from its permissions. */
  private static void requireNamespace(ApiClient api) {
    boolean exists =
        api.callUnless(
            Set.of(403),
            true,
            "connect",
            c -> c.namespaces().withName(api.namespace()).get() != null);
    if (!exists) {
      throw new ClusterSetupException(
          "%s has no namespace %s. Create it, or name another."
              .formatted(api.server(), api.namespace()));
    }
  }

  private static void require(ApiClient api, Stream<Permission> permissions) {
    String missing =
        Stream.concat(permissions, READ_PODS.stream())
            .filter(permission -> !isAllowed(api, permission))
            .map(Permission::toString)
            .collect(Collectors.joining(", "));
    if (!missing.isEmpty()) {
      throw new ClusterSetupException(
          ("This account may not %s in namespace %s. Check the namespace, and grant the role in"
                  + " Modelberth's examples/kubernetes/rbac.yaml.")
              .formatted(missing, api.namespace()));
    }
  }

  private static boolean isAllowed(ApiClient api, Permission permission) {
    SelfSubjectAccessReview review =
        new SelfSubjectAccessReviewBuilder()
            .withNewSpec()
            .withNewResourceAttributes()
            .withNamespace(api.namespace())
            .withVerb(permission.verb())
            .withGroup(permission.group())
            .withResource(permission.resource())
            .withSubresource(permission.subresource())
            .endResourceAttributes()
            .endSpec()
            .build();
    return api.call(
        "check permissions",
        c ->
            c.authorization()
                .v1()
                .selfSubjectAccessReview()
                .create(review)
                .getStatus()
                .getAllowed());
  }
}
