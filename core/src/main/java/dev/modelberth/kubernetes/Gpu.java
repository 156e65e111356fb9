package dev.modelberth.kubernetes;

/**
 * A kind of GPU, as the cluster knows it.
 *
 * @param resource the extended resource that its device plugin offers
 */
public record Gpu(String resource) {
  public static final Gpu NVIDIA = new Gpu("nvidia.com/gpu");
  public static final Gpu AMD = new Gpu("amd.com/gpu");

  public Gpu {
    if (!resource.matches("[a-z0-9.-]+/[\\w.-]+")) {
      throw new IllegalArgumentException(
          "'" + resource + "' is not an extended resource such as nvidia.com/gpu.");
    }
  }
}
