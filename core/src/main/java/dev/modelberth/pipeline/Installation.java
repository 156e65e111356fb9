package dev.modelberth.pipeline;

import java.nio.file.Path;

/**
 * The hosts that share one database, as seen from one of them.
 *
 * @param id twelve hex digits that are made with the database; label what you create with them
 * @param home this host's folder for local files, which may not exist yet
 */
public record Installation(String id, Path home) {}
