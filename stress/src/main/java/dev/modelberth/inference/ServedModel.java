package dev.modelberth.inference;

import java.util.OptionalInt;

/**
 * A model that a server lists.
 *
 * @param dialect the server's, as far as the listing shows it
 * @param contextLength the most tokens of input and output in one request, if the server says
 */
public record ServedModel(String name, Dialect dialect, OptionalInt contextLength) {}
