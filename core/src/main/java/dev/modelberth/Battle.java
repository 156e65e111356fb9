package dev.modelberth;

import dev.modelberth.arena.Pairing;
import dev.modelberth.chat.Reply;

/**
 * Two replies to one conversation, waiting for a vote. To keep it blind, send the voter only the id
 * and the two texts.
 *
 * @param id random, so it gives nothing away
 * @param pairing the submissions on the two sides
 */
public record Battle(String id, Pairing pairing, Reply left, Reply right) {}
