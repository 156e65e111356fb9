package dev.modelberth.examples.bench;

import static java.nio.file.StandardOpenOption.APPEND;
import static java.nio.file.StandardOpenOption.CREATE;

import dev.modelberth.deploy.Deployer;
import dev.modelberth.deploy.Deployment;
import dev.modelberth.deploy.DeploymentFailedException;
import dev.modelberth.deploy.DeploymentListener;
import dev.modelberth.deploy.DeploymentPlan;
import dev.modelberth.deploy.DeploymentRef;
import dev.modelberth.deploy.DeploymentRequest;
import dev.modelberth.inference.Endpoint;
import dev.modelberth.store.ArtifactStore;
import dev.modelberth.store.StoreException;
import dev.modelberth.store.StoreFullException;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Proxy;
import java.net.ConnectException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/**
 * The stand-in cluster and store of {@link OutageSoak}, as files that every host process shares. A
 * server is a file in {@code defined}, and answers while it has one in {@code running} too.
 *
 * @param gateway the address that answers for every running server
 */
record OutageWorld(Path folder, String gateway) {
  /** What can be taken away. */
  enum Outage {
    DATABASE,
    STORE,
    DISK,
    HUB,
    CLUSTER,
    NETWORK
  }

  boolean has(String kind, Object name) {
    return Files.exists(folder.resolve(kind).resolve(name.toString()));
  }

  void set(String kind, Object name, boolean present) {
    Path file = folder.resolve(kind).resolve(name.toString());
    try {
      if (present) {
        Files.createDirectories(file.getParent());
        Files.writeString(file, "", CREATE, APPEND);
      } else {
        Files.deleteIfExists(file);
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  List<String> all(String kind) {
    String[] names = folder.resolve(kind).toFile().list();
    return names == null ? List.of() : Stream.of(names).sorted().toList();
  }

  boolean isOut(Outage outage) {
    return has("out", outage);
  }

  ArtifactStore store() {
    ArtifactStore files = ArtifactStore.folder(folder.resolve("store"));
    InvocationHandler faulty =
        (proxy, method, arguments) -> {
          String call = method.getName();
          if (call.equals("equals")) {
            return proxy == arguments[0];
          } else if (isOut(Outage.STORE) && call.matches("create.*|open|list|delete|check")) {
            throw new StoreException("The store is away.", new ConnectException());
          } else if (isOut(Outage.DISK) && call.startsWith("create")) {
            throw new StoreFullException("The disk is full.", null);
          }
          try {
            return method.invoke(files, arguments);
          } catch (InvocationTargetException e) {
            throw e.getCause();
          }
        };
    return (ArtifactStore)
        Proxy.newProxyInstance(
            getClass().getClassLoader(), new Class<?>[] {ArtifactStore.class}, faulty);
  }

  /** {@code healthy} false gives one whose new servers never come up. */
  Deployer deployer(String image, boolean healthy) {
    return new Cluster(this, image, healthy);
  }

  private record Cluster(OutageWorld world, String image, boolean healthy) implements Deployer {
    @Override
    public String kind() {
      return "soak";
    }

    @Override
    public DeploymentPlan plan(DeploymentRequest request) {
      reach(Outage.CLUSTER);
      return DeploymentPlan.of(List.of(), List.of(image));
    }

    @Override
    public DeploymentRef locate(DeploymentRequest request) {
      return new DeploymentRef(kind(), request.name(), request.owner(), Map.of());
    }

    @Override
    public Deployment deploy(DeploymentRequest request, DeploymentListener listener)
        throws InterruptedException {
      String name = request.name();
      reach(Outage.CLUSTER);
      world.set("defined", name, true);
      Thread.sleep(100);
      if (!healthy && !world.has("served", name)) {
        throw new DeploymentFailedException("The image is broken.", null);
      }
      world.set("running", name, true);
      reach(Outage.NETWORK);
      return Deployment.of(locate(request), Endpoint.of(world.gateway() + "/" + name, name));
    }

    /** Like the real deployers, it says no when it is the network that fails. */
    @Override
    public boolean isServing(DeploymentRef ref) {
      reach(Outage.CLUSTER);
      return world.has("running", ref.name()) && !world.isOut(Outage.NETWORK);
    }

    @Override
    public void stop(DeploymentRef ref) throws InterruptedException {
      teardown(ref);
    }

    @Override
    public void teardown(DeploymentRef ref) throws InterruptedException {
      reach(Outage.CLUSTER);
      Thread.sleep(100);
      if (world.has("served", ref.name())) {
        world.set("served", ref.name(), false);
        world.set("removed", ref.name() + " " + System.nanoTime(), true);
      }
      world.set("running", ref.name(), false);
      world.set("defined", ref.name(), false);
    }

    @Override
    public List<DeploymentRef> list(String owner, Path workFolder) {
      reach(Outage.CLUSTER);
      return world.all("defined").stream()
          .map(name -> new DeploymentRef(kind(), name, owner, Map.of()))
          .toList();
    }

    private void reach(Outage part) {
      if (world.isOut(part)) {
        throw new UncheckedIOException(new ConnectException("The " + part + " is away."));
      }
    }
  }
}
