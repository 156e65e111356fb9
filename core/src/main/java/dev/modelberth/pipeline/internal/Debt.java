package dev.modelberth.pipeline.internal;

import dev.modelberth.pipeline.Resource;

/**
 * A resource whose time has come.
 *
 * @param stopOnly it is to be stopped, not removed
 * @param error why the last try failed, or an empty string
 */
public record Debt(
    long id,
    String runId,
    String pipeline,
    String stage,
    Resource resource,
    boolean stopOnly,
    String error) {}
