package dev.modelberth.openai;

import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.util.Map;
import java.util.Optional;

/** One HTTP request and its response, on whichever server a host has. It is used by one thread. */
public interface Exchange {
  String method();

  /** Without the query. It may have any prefix before {@code /v1}. */
  String path();

  /** A header of the request, whose name is matched in any case. */
  Optional<String> header(String name);

  InputStream body() throws IOException;

  /**
   * Starts the response, once. What is flushed must reach the client at once, and writing must
   * throw once the client has left. The handler closes the stream.
   */
  OutputStream respond(int status, Map<String, String> headers) throws IOException;
}
