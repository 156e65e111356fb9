package dev.modelberth.source;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.MissingNode;
import dev.modelberth.source.internal.files.JsonFiles;
import dev.modelberth.source.internal.files.ModelFiles;
import dev.modelberth.source.internal.files.ReadFailures;
import java.io.IOException;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import okhttp3.HttpUrl;
import okhttp3.Request;
import okhttp3.Response;
import org.jspecify.annotations.Nullable;

/**
 * Pins a revision and lists its files. The Hub says it all in one answer. A mirror may leave out
 * the sizes, the tree or the whole API, so each has a way round.
 */
final class HubListing {
  private static final Pattern NEXT_PAGE = Pattern.compile("<([^>]+)>;\\s*rel=\"?next\"?");
  private static final int MAX_PAGES = 100;
  private static final int MAX_PAGE_BYTES = 32 << 20;

  private record Page(JsonNode body, @Nullable HttpUrl next) {}

  private final HubClient client;
  private final String repository;
  private final HubErrors errors;
  private final Set<String> names = new TreeSet<>();
  private final Map<String, ModelFile> described = new HashMap<>();

  private HubListing(HubClient client, String repository, String revision) {
    this.client = client;
    this.repository = repository;
    this.errors = new HubErrors(client, repository, revision);
  }

  static ModelSnapshot resolve(HubClient client, String repository, String revision) {
    try {
      return new HubListing(client, repository, revision).snapshot(revision);
    } catch (IOException e) {
      throw new ModelReadException(
          "Could not reach %s for %s: %s."
              .formatted(client.host(), repository, ReadFailures.reason(e)),
          e);
    }
  }

  private ModelSnapshot snapshot(String revision) throws IOException {
    HttpUrl url = client.api(repository, "revision", revision).query("blobs=true").build();
    JsonNode info = page(url).map(Page::body).orElse(MissingNode.getInstance());
    String commit = info.has("sha") ? info.path("sha").asText() : commitOfConfig(revision);
    if (!ModelFile.isHash(commit)) {
      throw new ModelReadException(
          "%s names no commit for %s, so its files can't be pinned. Is it a Hub?"
              .formatted(client.host(), repository));
    }
    for (JsonNode sibling : info.path("siblings")) {
      add(sibling, "rfilename", sibling.path("lfs").path("sha256"), sibling.path("blobId"));
    }
    if (names.isEmpty() || described.size() < names.size()) {
      readTree(commit);
    }
    HubSnapshot listed = new HubSnapshot(client, repository, commit, names, described);
    return names.isEmpty() && !info.has("siblings") ? listed.discover() : listed;
  }

  private String commitOfConfig(String revision) throws IOException {
    try {
      return commitOf(ModelFiles.CONFIG, revision);
    } catch (ModelNotFoundException | InvalidModelException noConfig) {
      try {
        return commitOf(ModelFiles.ADAPTER_CONFIG, revision);
      } catch (ModelNotFoundException | InvalidModelException e) {
        throw noConfig;
      }
    }
  }

  private String commitOf(String file, String revision) throws IOException {
    Request head =
        new Request.Builder().url(client.file(repository, revision, file)).head().build();
    return client.retrying(
        () -> {
          try (Response response = client.send(head)) {
            if (HubErrors.isUnsupported(response)) {
              throw errors.notFound();
            }
            return String.valueOf(errors.check(response).header("X-Repo-Commit"));
          }
        });
  }

  private void readTree(String commit) throws IOException {
    HttpUrl url = client.api(repository, "tree", commit).query("recursive=true").build();
    Set<String> inTree = new TreeSet<>();
    for (int pages = 0; url != null && pages < MAX_PAGES; pages++) {
      Optional<Page> page;
      try {
        page = page(url);
      } catch (ModelAccessException | ModelNotFoundException | InvalidModelException e) {
        return; // The files themselves will say whether they may be read.
      }
      if (page.isEmpty()) {
        return;
      }
      for (JsonNode entry : page.get().body()) {
        if (entry.path("type").asText().equals("file")) {
          inTree.add(entry.path("path").asText());
          add(entry, "path", entry.path("lfs").path("oid"), entry.path("oid"));
        }
      }
      url = page.get().next();
    }
    // A mirror that holds only some of the files lists just those in its tree.
    if (url == null && !inTree.isEmpty()) {
      names.retainAll(inTree);
    }
  }

  /** For a file in LFS, git's own hash is that of the pointer. */
  private void add(JsonNode entry, String nameKey, JsonNode lfsHash, JsonNode gitHash) {
    String name = entry.path(nameKey).asText();
    if (name.isEmpty() || name.contains("/")) {
      return;
    }
    names.add(name);
    String hash = (entry.hasNonNull("lfs") ? lfsHash : gitHash).asText();
    long size = entry.path("size").asLong(-1);
    if (size >= 0 && ModelFile.isHash(hash)) {
      described.put(name, new ModelFile(name, size, hash));
    }
  }

  /** Empty if the server has no such API. */
  private Optional<Page> page(HttpUrl url) throws IOException {
    return client.retrying(
        () -> {
          try (Response response = client.send(new Request.Builder().url(url).build())) {
            if (HubErrors.isUnsupported(response)) {
              return Optional.empty();
            }
            String body = errors.check(response).peekBody(MAX_PAGE_BYTES).string();
            Matcher next = NEXT_PAGE.matcher(String.join(",", response.headers("Link")));
            return Optional.of(
                new Page(JsonFiles.parse(body), next.find() ? url.resolve(next.group(1)) : null));
          } catch (JsonProcessingException e) {
            throw new IOException("its answer is not JSON", e);
          }
        });
  }
}
