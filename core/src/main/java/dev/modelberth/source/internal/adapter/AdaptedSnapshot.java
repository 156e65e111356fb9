package dev.modelberth.source.internal.adapter;

import dev.modelberth.internal.Digests;
import dev.modelberth.source.InvalidModelException;
import dev.modelberth.source.ModelFile;
import dev.modelberth.source.ModelNotFoundException;
import dev.modelberth.source.ModelSnapshot;
import dev.modelberth.source.internal.files.ChatTemplate;
import dev.modelberth.source.internal.files.ModelFiles;
import java.io.IOException;
import java.io.InputStream;
import java.net.URI;
import java.nio.file.Path;
import java.util.Collections;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.BiFunction;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * An adapter laid over its base. It reads like a folder that holds both: the base's config and
 * weights, the adapter's files, and the adapter's tokenizer where it has one.
 */
public final class AdaptedSnapshot implements ModelSnapshot {
  private static final Pattern FOUR_BIT = Pattern.compile("(?i)(.+?)(-unsloth)?-bnb-4bit");

  private final ModelSnapshot adapter;
  private final ModelSnapshot base;
  private final Map<String, ModelSnapshot> owners = new TreeMap<>();

  private AdaptedSnapshot(ModelSnapshot adapter, ModelSnapshot base) {
    this.adapter = adapter;
    this.base = base;
    ModelFiles.all(base).forEach(name -> owners.put(name, base));
    if (ModelFiles.hasTokenizer(adapter)) {
      ModelFiles.companions(base).stream()
          .filter(name -> !name.equals(ModelFiles.GENERATION_CONFIG))
          .forEach(owners::remove);
    } else if (ChatTemplate.of(adapter).isPresent()) {
      owners.keySet().removeIf(name -> name.startsWith("chat_template."));
    }
    ModelFiles.companions(adapter).forEach(name -> owners.put(name, adapter));
    owners.put(ModelFiles.ADAPTER_CONFIG, adapter);
    owners.put(ModelFiles.adapterWeights(adapter).orElseThrow(), adapter);
  }

  /**
   * Lays the snapshot over its base, if it needs one or is given one.
   *
   * @param resolver pins a repository at a revision, which may be null
   */
  public static ModelSnapshot of(
      ModelSnapshot snapshot,
      @Nullable ModelSnapshot given,
      BiFunction<String, @Nullable String, ModelSnapshot> resolver) {
    if (given == null && !ModelFiles.needsBase(snapshot)) {
      return snapshot;
    }
    ModelSnapshot adapter = adapterOf(snapshot);
    if (!adapter.has(ModelFiles.ADAPTER_CONFIG)) {
      throw new InvalidModelException(
          "%s has no %s, so it is not an adapter and takes no base."
              .formatted(adapter.repository(), ModelFiles.ADAPTER_CONFIG));
    }
    AdapterConfig config = new AdapterConfig(adapter);
    if (ModelFiles.adapterWeights(adapter).isEmpty()) {
      throw new InvalidModelException(
          adapter.repository()
              + " is an adapter without its adapter_model.safetensors. Its upload or copy may be unfinished.");
    }
    ModelSnapshot base = given == null ? findBase(adapter, config, resolver) : given;
    if (ModelFiles.needsBase(base) || ModelFiles.adapterWeights(base).isPresent()) {
      throw new InvalidModelException(
          "%s, the base of %s, holds an adapter itself. Give a base that is merged."
              .formatted(base.repository(), adapter.repository()));
    }
    return new AdaptedSnapshot(adapter, base);
  }

  private static ModelSnapshot findBase(
      ModelSnapshot adapter,
      AdapterConfig config,
      BiFunction<String, @Nullable String, ModelSnapshot> resolver) {
    String advice = "Name its base with --base or Submission's base()";
    String named =
        config
            .text("base_model_name_or_path")
            .orElseThrow(() -> config.invalid("names no base. " + advice));
    String name = sixteenBit(named);
    ModelSnapshot base;
    try {
      // The revision is one of the repository that is named.
      base = resolver.apply(name, name.equals(named) ? config.text("revision").orElse(null) : null);
    } catch (ModelNotFoundException e) {
      throw new ModelNotFoundException(
          "%s is an adapter for %s. %s %s."
              .formatted(adapter.repository(), named, e.getMessage(), advice));
    }
    if (adapter.commit().isPresent() && base.commit().isEmpty()) {
      throw config.invalid(
          "names the base "
              + named
              + ", which is a folder here, and a repository may not choose one. "
              + advice);
    }
    return base;
  }

  /**
   * QLoRA trains beside a 4-bit copy, and is merged into the weights that the copy was made from.
   */
  static String sixteenBit(String name) {
    Matcher fourBit = FOUR_BIT.matcher(name);
    return fourBit.matches() ? fourBit.group(1) : name;
  }

  /** The adapter's own files. */
  static ModelSnapshot adapterOf(ModelSnapshot snapshot) {
    return snapshot instanceof AdaptedSnapshot adapted ? adapted.adapter : snapshot;
  }

  @Override
  public Optional<ModelSnapshot> base() {
    return Optional.of(base);
  }

  @Override
  public String repository() {
    return adapter.repository();
  }

  @Override
  public Optional<String> commit() {
    return adapter.commit();
  }

  @Override
  public Optional<URI> hub() {
    return adapter.hub().or(base::hub);
  }

  @Override
  public String identity() {
    String origin = base.commit().isPresent() ? base.repository() : "";
    return Digests.sha256(String.join("\n", adapter.identity(), origin, base.identity()));
  }

  @Override
  public Set<String> fileNames() {
    return Collections.unmodifiableSet(owners.keySet());
  }

  @Override
  public ModelFile file(String name) {
    return owner(name).file(name);
  }

  @Override
  public InputStream open(String name, long offset, long length) throws IOException {
    return owner(name).open(name, offset, length);
  }

  @Override
  public Optional<Path> localPath(String name) {
    return owner(name).localPath(name);
  }

  @Override
  public byte[] read(String name) {
    return owner(name).read(name);
  }

  @Override
  public byte[] read(String name, long offset, int length) {
    return owner(name).read(name, offset, length);
  }

  private ModelSnapshot owner(String name) {
    ModelSnapshot owner = owners.get(name);
    if (owner == null) {
      throw new InvalidModelException(this + " has no " + name + ".");
    }
    return owner;
  }

  @Override
  public String toString() {
    return adapter + " on " + base;
  }
}
