package dev.modelberth.kubernetes.internal.workload;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.modelberth.kubernetes.ClusterSetupException;
import dev.modelberth.kubernetes.internal.client.ApiClient;
import dev.modelberth.kubernetes.internal.client.ObjectNames;
import dev.modelberth.kubernetes.internal.client.ResourceKind;
import io.fabric8.kubernetes.api.model.DeleteOptions;
import io.fabric8.kubernetes.api.model.DeleteOptionsBuilder;
import io.fabric8.kubernetes.api.model.GenericKubernetesResource;
import io.fabric8.kubernetes.api.model.GenericKubernetesResourceList;
import io.fabric8.kubernetes.api.model.Preconditions;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.dsl.FieldValidateable.Validation;
import io.fabric8.kubernetes.client.dsl.NonNamespaceOperation;
import io.fabric8.kubernetes.client.dsl.Resource;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;

/**
 * The objects of one kind that carry one owner's label. All writes go through here, and each is
 * conditional on the object that was just seen to be ours, so a stranger's is never touched.
 *
 * <p>A {@code name} is the host's own, which the object keeps in an annotation.
 */
public final class OwnedObjects {
  public static final String OWNER = "modelberth.dev/owner";
  static final String NAME = "modelberth.dev/name";
  public static final String SPEC_HASH = "modelberth.dev/spec-hash";

  private static final Set<Integer> NAME_TAKEN = Set.of(409);
  private static final Set<Integer> GONE_OR_CHANGED = Set.of(404, 409);

  private final ApiClient api;
  private final ResourceKind kind;
  private final String owner;

  public OwnedObjects(ApiClient api, ResourceKind kind, String owner) {
    if (owner.isBlank()) {
      throw new IllegalArgumentException("The owner can't be blank.");
    }
    this.api = api;
    this.kind = kind;
    this.owner = ObjectNames.labelValue(owner);
  }

  /**
   * Lets the hook edit the manifest, and then marks it as ours and stamps it with its hash.
   *
   * @param podMetadata points at where the labels and annotations for its pods go
   */
  public void finish(String name, ObjectNode tree, Runnable hook, String podMetadata) {
    String identity = identity(tree);
    hook.run();
    if (!identity(tree).equals(identity)) {
      throw new ClusterSetupException(
          "A hook changed %s to %s. Clean-up could not find it, so leave those as they are."
              .formatted(identity, identity(tree)));
    }
    for (String place : List.of("/metadata", podMetadata)) {
      tree.withObject(place + "/labels").put(OWNER, owner);
    }
    tree.withObject("/metadata/labels").put("app.kubernetes.io/managed-by", "modelberth");
    tree.withObject("/metadata/annotations").put(NAME, name);
    String hash = ObjectNames.hash(tree.toString());
    for (String place : List.of("/metadata", podMetadata)) {
      tree.withObject(place + "/annotations").put(SPEC_HASH, hash);
    }
  }

  /** Has the API server check the manifest, and checks that no stranger holds its name. */
  public void validate(String name, JsonNode manifest) {
    lookUp(name).ifPresent(existing -> requireOurs(name, existing));
    create(manifest, /* dryRun= */ true);
  }

  /** Our object of that name. A stranger's counts as absent. */
  public Optional<JsonNode> find(String name) {
    return lookUp(name).filter(object -> isOurs(name, object));
  }

  /** Returns our object of that name, after creating it if there is none. */
  public JsonNode createOrAdopt(String name, JsonNode manifest) {
    while (true) {
      Optional<JsonNode> existing = lookUp(name);
      if (existing.isEmpty()) {
        // If the reply is lost, the retry meets a conflict, and the next look adopts the object.
        Optional<JsonNode> created = create(manifest, /* dryRun= */ false);
        if (created.isPresent()) {
          return created.get();
        }
      } else if (isLeaving(requireOurs(name, existing.get()))) {
        delete(name);
      } else {
        return existing.get();
      }
    }
  }

  /** Edits our object, starting again if it changes meanwhile. Returns whether there was one. */
  public boolean update(String name, Consumer<ObjectNode> edit) {
    while (true) {
      Optional<JsonNode> seen = find(name);
      if (seen.isEmpty()) {
        return false;
      }
      ObjectNode edited = seen.get().deepCopy();
      edit.accept(edited);
      if (edited.equals(seen.get()) || replace(edited)) {
        return true;
      }
    }
  }

  /** Deletes our object, if there is one, and returns once it and its pods are gone. */
  public void delete(String name) {
    WorkloadDeadlines.untilGone(
        describe(name),
        () -> {
          Optional<JsonNode> seen = find(name);
          seen.filter(object -> !isLeaving(object)).ifPresent(this::startDeleting);
          return seen.isEmpty();
        });
  }

  /** The names of all our objects. */
  public List<String> names() {
    return api
        .call("list " + kind.plural(), c -> objects(c).withLabel(OWNER, owner).list().getItems())
        .stream()
        .map(this::toTree)
        .filter(object -> object.at("/metadata/annotations").has(NAME))
        .filter(object -> ObjectNames.object(annotation(object, NAME)).equals(objectName(object)))
        .map(object -> annotation(object, NAME))
        .toList();
  }

  public String describe(String name) {
    return kind.name() + " " + api.namespace() + "/" + ObjectNames.object(name);
  }

  public static String annotation(JsonNode object, String key) {
    return object.at("/metadata/annotations").path(key).asText();
  }

  static String uid(JsonNode object) {
    return object.at("/metadata/uid").asText();
  }

  public static boolean isLeaving(JsonNode object) {
    return object.path("metadata").hasNonNull("deletionTimestamp");
  }

  /** The condition of that type in an object's status, or a missing node. */
  public static JsonNode condition(JsonNode object, String type) {
    for (JsonNode condition : object.at("/status/conditions")) {
      if (condition.path("type").asText().equals(type)) {
        return condition;
      }
    }
    return object.at("/status/conditions/none");
  }

  public static boolean holds(JsonNode object, String conditionType) {
    return condition(object, conditionType).path("status").asText().equals("True");
  }

  private Optional<JsonNode> lookUp(String name) {
    String objectName = ObjectNames.object(name);
    return api.call(
            "read " + kind.name() + " " + objectName,
            c -> Optional.ofNullable(objects(c).withName(objectName).get()))
        .map(this::toTree);
  }

  private Optional<JsonNode> create(JsonNode manifest, boolean dryRun) {
    GenericKubernetesResource object = toResource(manifest);
    return api.callUnless(
        NAME_TAKEN,
        Optional.empty(),
        "create " + kind.name() + " " + objectName(manifest),
        c ->
            Optional.of(
                toTree(
                    objects(c)
                        .resource(object)
                        .dryRun(dryRun)
                        .fieldValidation(Validation.STRICT)
                        .create())));
  }

  /** The object carries the resource version that it was read at, which makes this conditional. */
  private boolean replace(JsonNode edited) {
    GenericKubernetesResource object = toResource(edited);
    return api.callUnless(
        GONE_OR_CHANGED,
        false,
        "update " + kind.name() + " " + objectName(edited),
        c -> objects(c).resource(object).fieldValidation(Validation.STRICT).update() != null);
  }

  private void startDeleting(JsonNode object) {
    // In the foreground, the object stays until its pods have gone and their GPUs are free.
    DeleteOptions options =
        new DeleteOptionsBuilder()
            .withPropagationPolicy("Foreground")
            .withPreconditions(new Preconditions(null, uid(object)))
            .build();
    String path = kind.path(api.namespace(), objectName(object));
    api.callUnless(
        GONE_OR_CHANGED,
        false,
        "delete " + kind.name() + " " + objectName(object),
        c -> c.raw(path, "DELETE", options) != null);
  }

  private boolean isOurs(String name, JsonNode object) {
    return ownerOf(object).equals(owner) && annotation(object, NAME).equals(name);
  }

  private JsonNode requireOurs(String name, JsonNode object) {
    if (isOurs(name, object)) {
      return object;
    }
    String whose =
        ownerOf(object).isEmpty()
            ? "was not made by Modelberth"
            : "belongs to '%s' of owner %s".formatted(annotation(object, NAME), ownerOf(object));
    throw new ClusterSetupException(
        "%s exists and %s, so it was left alone. Use another name or namespace."
            .formatted(describe(name), whose));
  }

  private static String ownerOf(JsonNode object) {
    return object.at("/metadata/labels").path(OWNER).asText();
  }

  private static String objectName(JsonNode object) {
    return object.at("/metadata/name").asText();
  }

  private static String identity(JsonNode object) {
    return "%s %s %s/%s"
        .formatted(
            object.path("apiVersion").asText(),
            object.path("kind").asText(),
            object.at("/metadata/namespace").asText(),
            objectName(object));
  }

  private NonNamespaceOperation<
          GenericKubernetesResource,
          GenericKubernetesResourceList,
          Resource<GenericKubernetesResource>>
      objects(KubernetesClient client) {
    return client.genericKubernetesResources(kind.context()).inNamespace(api.namespace());
  }

  private JsonNode toTree(GenericKubernetesResource object) {
    return api.client().getKubernetesSerialization().convertValue(object, JsonNode.class);
  }

  private GenericKubernetesResource toResource(JsonNode tree) {
    return api.client()
        .getKubernetesSerialization()
        .convertValue(tree, GenericKubernetesResource.class);
  }
}
