package dev.modelberth.quantize.internal.kernels;

import dev.modelberth.source.internal.weights.FloatFormat;
import org.slf4j.LoggerFactory;

/** A family of kernels. All families give the same bytes. */
public interface Kernels {
  /** Plain Java, which runs well on any JVM. */
  Kernels PORTABLE = (encoding, source, columns) -> encoding.kernel(columns);

  /** Below this, compiling the Vector API's kernels takes longer than they save. */
  long WORTH_COMPILING_BYTES = 6_000_000_000L;

  /** A new kernel for rows of this format and width. */
  Kernel create(Encoding encoding, FloatFormat source, int columns);

  static Kernels fastestFor(long sourceBytes) {
    // Without C2 the Vector API runs a hundred times slower than plain loops.
    String mode = System.getProperty("java.vm.info", "");
    boolean optimizing = mode.startsWith("mixed mode") && !mode.contains("emulated-client");
    return optimizing && sourceBytes >= WORTH_COMPILING_BYTES ? vector() : PORTABLE;
  }

  /** The Vector API's kernels, if the host added that module and the CPU has 256-bit vectors. */
  static Kernels vector() {
    if (ModuleLayer.boot().findModule("jdk.incubator.vector").isEmpty()) {
      return PORTABLE;
    }
    try {
      // Found by name, since it is compiled apart from the rest, with the incubating module.
      Class<?> family = Class.forName(Kernels.class.getPackageName() + ".VectorKernels");
      return (Kernels) family.getDeclaredMethod("ifSupported").invoke(null);
    } catch (ReflectiveOperationException | LinkageError e) {
      LoggerFactory.getLogger(Kernels.class).debug("The Vector API can't be used", e);
      return PORTABLE;
    }
  }
}
