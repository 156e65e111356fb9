package dev.modelberth.pipeline.internal;

import dev.modelberth.pipeline.Resource;

/**
 * The journal's record of a resource that a run owns.
 *
 * @param stopOnly it is to be stopped, not removed
 * @param error why the last try failed, or an empty string
 */
public record ResourceRecord(
    long id,
    String runId,
    String pipeline,
    String stage,
    Resource resource,
    boolean stopOnly,
    String error) {}
