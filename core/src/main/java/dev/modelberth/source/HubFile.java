package dev.modelberth.source;

import static java.util.Objects.requireNonNull;

import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicReference;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import okhttp3.HttpUrl;
import okhttp3.Request;
import okhttp3.Response;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/**
 * Ranged reads of one file. The address that the Hub redirects to is used until it fails, since a
 * model takes thousands of reads and the Hub limits how often it may be asked.
 */
final class HubFile {
  private static final Pattern CONTENT_RANGE =
      Pattern.compile("bytes (\\d{1,18})-\\d+/(\\d{1,18}|\\*)");

  private final HubClient client;
  private final HubErrors errors;
  private final ModelFile file;
  private final HttpUrl origin;
  private final AtomicBoolean warned = new AtomicBoolean();
  private final AtomicReference<HttpUrl> address;

  /** Whether the server's addresses serve one range each, however they were asked for. */
  private volatile boolean singleUse;

  HubFile(HubClient client, HubErrors errors, ModelFile file, HttpUrl origin) {
    this.client = client;
    this.errors = errors;
    this.file = file;
    this.origin = origin;
    this.address = new AtomicReference<>(origin);
  }

  /** Sends nothing until the first byte is wanted. */
  InputStream open(long offset, long length) {
    return new Download(offset, length);
  }

  /** An answer whose body is at {@code start}. */
  private Response request(long start, long end) throws IOException {
    Request.Builder request =
        new Request.Builder()
            .header("Accept-Encoding", "identity")
            .header("Range", "bytes=" + start + "-" + (end - 1));
    HttpUrl tried = requireNonNull(address.get());
    Response response = client.send(request.url(tried).build());
    if (!response.isSuccessful() && !tried.equals(origin)) {
      response.close();
      tried = renew(tried);
      response = client.send(request.url(tried).build());
    }
    if (response.code() == 403 && !tried.equals(origin)) {
      response.close();
      singleUse = true;
      address.set(origin);
      response = client.send(request.url(origin).build());
    }
    try {
      seek(errors.check(response), start);
      if (!singleUse) {
        address.compareAndSet(origin, response.request().url());
      }
      return response;
    } catch (IOException | RuntimeException e) {
      response.close();
      throw e;
    }
  }

  /**
   * Replaces an address that failed, once for all threads. The Hub signs an address for the range
   * that it was asked for, so this asks for none, and gets one that serves them all.
   */
  private synchronized HttpUrl renew(HttpUrl failed) throws IOException {
    if (failed.equals(address.get())) {
      Request whole = new Request.Builder().url(origin).build();
      try (Response response =
          client.send(whole, next -> next.encodedPath().equals(failed.encodedPath()))) {
        HttpUrl asked = response.request().url();
        String location = response.header("Location");
        HttpUrl next = location == null ? null : asked.resolve(location);
        address.set(next != null ? next : response.isSuccessful() ? asked : origin);
      }
    }
    return requireNonNull(address.get());
  }

  /** A server may answer with more than was asked for, even the whole file, but not with less. */
  private void seek(Response response, long start) throws IOException {
    long first = 0;
    long size = response.body().contentLength();
    if (response.code() == 206) {
      Matcher range = CONTENT_RANGE.matcher(String.valueOf(response.header("Content-Range")));
      if (!range.matches() || Long.parseLong(range.group(1)) > start) {
        throw new IOException("the server sent another range than was asked for");
      }
      first = Long.parseLong(range.group(1));
      size = range.group(2).equals("*") ? -1 : Long.parseLong(range.group(2));
    }
    if (size >= 0 && size != file.size()) {
      throw new IOException(
          "the server's copy has %d bytes, and its listing says %d".formatted(size, file.size()));
    }
    if (start - first > 1 << 20 && warned.compareAndSet(false, true)) {
      LoggerFactory.getLogger(HubFile.class)
          .warn("{} ignores ranges, so reading {} will be slow.", client.host(), file.name());
    }
    response.body().source().skip(start - first);
  }

  private final class Download extends RangeStream {
    private final long end;
    private @Nullable Response response;

    Download(long offset, long length) {
      super(offset, length);
      this.end = offset + length;
    }

    /** Each call has all its retries, so a read fails only when it stops making progress. */
    @Override
    int readAt(long position, byte[] bytes, int from, int count) throws IOException {
      return client.retrying(() -> fill(position, bytes, from, count));
    }

    private int fill(long position, byte[] bytes, int from, int count) throws IOException {
      client.requireOpen();
      int filled = 0;
      try {
        Response current = response == null ? request(position, end) : response;
        response = current;
        while (filled < count) {
          int read = current.body().source().read(bytes, from + filled, count - filled);
          if (read < 0) {
            throw new EOFException("the server's answer ended early");
          }
          filled += read;
        }
      } catch (IOException e) {
        address.set(origin);
        close();
        if (filled == 0) {
          throw e;
        }
      }
      return filled;
    }

    @Override
    public void close() {
      if (response != null) {
        response.close();
        response = null;
      }
    }
  }
}
