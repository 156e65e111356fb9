package dev.modelberth.store;

import java.time.Instant;

/**
 * An object as its store lists it.
 *
 * @param key its full key
 * @param size in bytes
 * @param modified when it was written
 * @param stamp text that changes whenever the bytes may have, such as an ETag. Leave it empty if
 *     the store has no such thing: the object is then read and hashed at every check
 */
public record StoredObject(String key, long size, Instant modified, String stamp) {}
