package dev.modelberth.inference;

import java.util.OptionalInt;

/**
 * A token that a model might write next.
 *
 * @param id empty if the server names tokens only by their text
 * @param text empty if it names them only by their ids
 * @param logProbability in nats, before any sampling parameter
 */
public record TokenChance(OptionalInt id, String text, double logProbability) {}
