package dev.modelberth.format;

import ai.djl.huggingface.tokenizers.jni.LibUtils;
import ai.djl.huggingface.tokenizers.jni.TokenizersLibrary;
import ai.djl.util.Utils;
import java.io.IOException;
import java.lang.ref.PhantomReference;
import java.lang.ref.Reference;
import java.lang.ref.ReferenceQueue;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Comparator;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.locks.StampedLock;
import java.util.function.LongFunction;
import java.util.stream.Stream;

/**
 * Hugging Face's Rust tokenizer, through DJL's binding. Only this and its {@link TokenizerTrial}
 * need DJL.
 *
 * <p>It calls the binding directly, because DJL's own wrapper reports usage, truncates at 512
 * tokens, and copies offsets and masks that we don't read.
 */
final class NativeTokenizer implements AutoCloseable {
  /** Tokenizers that were never closed. The next load frees them, so that no thread has to. */
  private static final ReferenceQueue<NativeTokenizer> COLLECTED = new ReferenceQueue<>();

  private static final Map<Reference<?>, Long> HANDLES = new ConcurrentHashMap<>();

  private final Reference<NativeTokenizer> reference = new PhantomReference<>(this, COLLECTED);
  private final StampedLock lock = new StampedLock();
  private final long handle;
  private volatile boolean closed;

  /** Loads the native library, once. */
  static void requireLibrary() {
    setUnlessHostDid("OPT_OUT_TRACKING", "true");
    // Beside a GPU, DJL would otherwise download a CUDA build in place of the one in its jar.
    setUnlessHostDid("RUST_FLAVOR", "cpu");
    try {
      LibUtils.checkStatus();
    } catch (NoClassDefFoundError e) {
      throw new TokenizerUnavailableException(
          "Loading a tokenizer needs ai.djl.huggingface:tokenizers, which is not on the class path."
              + " Add it, or implement Tokenizer.",
          e);
    } catch (RuntimeException | LinkageError e) {
      throw new TokenizerUnavailableException(
          "DJL's native tokenizer can't be loaded on %s %s: %s. It unpacks into DJL_CACHE_DIR, which must be writable."
              .formatted(
                  System.getProperty("os.name"),
                  System.getProperty("os.arch"),
                  e.getCause() == null ? e : e.getCause()),
          e);
    }
  }

  private static void setUnlessHostDid(String name, String value) {
    if (System.getenv(name) == null && System.getProperty(name) == null) {
      System.setProperty(name, value);
    }
  }

  /** Where DJL has unpacked the library that it loaded. */
  static Path libraryFile() throws IOException {
    String name = System.mapLibraryName("tokenizers");
    try (Stream<Path> files = Files.walk(Utils.getEngineCacheDir("tokenizers"))) {
      return files
          .filter(file -> file.endsWith(name) && String.valueOf(file.getParent()).contains("-cpu-"))
          .max(Comparator.comparingLong(file -> file.toFile().lastModified()))
          .orElseThrow(() -> new NoSuchFileException(name))
          .toAbsolutePath();
    }
  }

  private static void free(Reference<?> reference) {
    Optional.ofNullable(HANDLES.remove(reference))
        .ifPresent(TokenizersLibrary.LIB::deleteTokenizer);
  }

  NativeTokenizer(String definition) {
    for (Reference<?> collected; (collected = COLLECTED.poll()) != null; ) {
      free(collected);
    }
    try {
      handle = TokenizersLibrary.LIB.createTokenizerFromString(definition);
      HANDLES.put(reference, handle);
    } catch (RuntimeException e) {
      throw new InvalidTokenizerException("tokenizer.json is malformed: " + e.getMessage(), e);
    }
  }

  int[] encode(String text) {
    long[] ids =
        call(
            tokenizer -> {
              long encoding = TokenizersLibrary.LIB.encode(tokenizer, wellFormed(text), false);
              try {
                return TokenizersLibrary.LIB.getTokenIds(encoding);
              } finally {
                TokenizersLibrary.LIB.deleteEncoding(encoding);
              }
            });
    int[] narrow = new int[ids.length];
    Arrays.setAll(narrow, i -> (int) ids[i]);
    return narrow;
  }

  String decode(int[] ids) {
    long[] wide = Arrays.stream(ids).asLongStream().toArray();
    return call(tokenizer -> TokenizersLibrary.LIB.decode(tokenizer, wide, false));
  }

  void requireOpen() {
    if (closed) {
      throw new IllegalStateException("The tokenizer is closed.");
    }
  }

  private <T> T call(LongFunction<T> function) {
    long stamp = lock.readLock();
    try {
      requireOpen();
      return function.apply(handle);
    } finally {
      lock.unlockRead(stamp);
      Reference.reachabilityFence(this);
    }
  }

  /** Half a surrogate pair would make the binding garble every emoji in the same text. */
  private static String wellFormed(String text) {
    for (int i = 0; i < text.length(); i++) {
      if (Character.isSurrogate(text.charAt(i))) {
        int[] codePoints =
            text.codePoints()
                .map(c -> Character.getType(c) == Character.SURROGATE ? 0xFFFD : c)
                .toArray();
        return new String(codePoints, 0, codePoints.length);
      }
    }
    return text;
  }

  @Override
  public void close() {
    long stamp = lock.writeLock();
    try {
      closed = true;
      free(reference);
    } finally {
      lock.unlockWrite(stamp);
    }
  }
}
