package dev.modelberth.source;

import dev.modelberth.source.internal.files.ModelFiles;
import dev.modelberth.source.internal.files.ReadFailures;
import dev.modelberth.source.internal.files.WorkerPool;
import java.io.IOException;
import java.io.InputStream;
import java.net.URI;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import okhttp3.Request;
import okhttp3.Response;

/** One commit of a Hub repository. Configs, tokenizers and headers are fetched once. */
final class HubSnapshot implements ModelSnapshot {
  private static final long MAX_REMEMBERED_BYTES = 32 << 20;
  private static final int PARALLEL_PROBES = 8;

  private record Range(String name, long offset, int length) {}

  private final HubClient client;
  private final HubErrors errors;
  private final String repository;
  private final String commit;
  private final Set<String> names;
  private final Map<String, ModelFile> described;
  private final Map<String, HubFile> sources = new ConcurrentHashMap<>();
  private final Map<Range, byte[]> remembered = new ConcurrentHashMap<>();
  private final AtomicLong rememberedBytes = new AtomicLong();

  HubSnapshot(
      HubClient client,
      String repository,
      String commit,
      Set<String> names,
      Map<String, ModelFile> described) {
    this.client = client;
    this.errors = new HubErrors(client, repository, commit);
    this.repository = repository;
    this.commit = commit;
    this.names = Collections.unmodifiableSet(new TreeSet<>(names));
    this.described = new ConcurrentHashMap<>(described);
  }

  /** The same commit with the files that answer to their usual names, for want of a listing. */
  HubSnapshot discover() {
    HubSnapshot usual = withThoseThatExist(ModelFiles.usualNames());
    return ModelFiles.indexName(usual).isPresent()
        ? usual.withThoseThatExist(ModelFiles.index(usual).values().stream().distinct().toList())
        : usual;
  }

  private HubSnapshot withThoseThatExist(List<String> candidates) {
    for (Optional<ModelFile> found : WorkerPool.map(candidates, PARALLEL_PROBES, this::head)) {
      found.ifPresent(file -> described.put(file.name(), file));
    }
    return new HubSnapshot(client, repository, commit, described.keySet(), described);
  }

  @Override
  public String repository() {
    return repository;
  }

  @Override
  public Optional<String> commit() {
    return Optional.of(commit);
  }

  @Override
  public Optional<URI> hub() {
    return Optional.of(client.endpoint());
  }

  @Override
  public String identity() {
    return commit;
  }

  @Override
  public Set<String> fileNames() {
    return names;
  }

  @Override
  public ModelFile file(String name) {
    ModelFile file = described.get(name);
    if (file == null) {
      file =
          (has(name) ? head(name) : Optional.<ModelFile>empty())
              .orElseThrow(() -> new InvalidModelException(repository + " has no " + name + "."));
      described.put(name, file);
    }
    return file;
  }

  private Optional<ModelFile> head(String name) {
    Request request =
        new Request.Builder()
            .url(client.file(repository, commit, name))
            .header("Accept-Encoding", "identity")
            .head()
            .build();
    try {
      return client.retrying(
          () -> {
            try (Response response = client.send(request)) {
              return response.code() == 404
                  ? Optional.empty()
                  : Optional.of(describe(name, errors.check(response)));
            }
          });
    } catch (IOException e) {
      throw ReadFailures.reading(repository(), name, e);
    }
  }

  private static ModelFile describe(String name, Response response) throws IOException {
    String size = response.header("X-Linked-Size", response.header("Content-Length"));
    if (size == null || !size.matches("\\d{1,18}")) {
      throw new IOException("the server doesn't give its size");
    }
    // Only a Hub's own tag is a hash of the content, and only a Hub names the commit.
    String tag = response.header("X-Repo-Commit") == null ? null : response.header("ETag");
    String hash = String.valueOf(response.header("X-Linked-Etag", tag)).replaceAll("^W/|\"", "");
    return new ModelFile(name, Long.parseLong(size), ModelFile.isHash(hash) ? hash : null);
  }

  @Override
  public InputStream open(String name, long offset, long length) {
    ModelFile file = file(name);
    RangeStream.checkRange(file, offset, length);
    return sources
        .computeIfAbsent(
            name,
            unused -> new HubFile(client, errors, file, client.file(repository, commit, name)))
        .open(offset, length);
  }

  @Override
  public byte[] read(String name) {
    try {
      return ModelSnapshot.super.read(name);
    } catch (ModelReadException e) {
      remembered.keySet().removeIf(range -> range.name().equals(name));
      throw e;
    }
  }

  @Override
  public byte[] read(String name, long offset, int length) {
    Range range = new Range(name, offset, length);
    byte[] known = remembered.get(range);
    if (known != null) {
      return known.clone();
    }
    byte[] bytes = ModelSnapshot.super.read(name, offset, length);
    if (rememberedBytes.addAndGet(length) <= MAX_REMEMBERED_BYTES) {
      remembered.put(range, bytes.clone());
    } else {
      rememberedBytes.addAndGet(-length);
    }
    return bytes;
  }

  @Override
  public String toString() {
    return repository + "@" + commit;
  }
}
