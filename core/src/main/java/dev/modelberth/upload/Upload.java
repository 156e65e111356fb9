package dev.modelberth.upload;

import dev.modelberth.quantize.QuantizationPlan;
import dev.modelberth.store.ArtifactStore;

/**
 * An artifact to be made.
 *
 * @param plan names the source, recipe and files
 * @param store where the files go
 */
public record Upload(QuantizationPlan plan, ArtifactStore store) {}
