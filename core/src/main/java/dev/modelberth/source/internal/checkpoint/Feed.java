package dev.modelberth.source.internal.checkpoint;

import dev.modelberth.source.internal.families.Tensor;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A tensor and all the matrices that read its output. The model computes the same if output {@code
 * i} of the producer is multiplied by a factor, and column {@code i} of every consumer is divided
 * by it.
 *
 * @param producer a norm, whose output {@code i} is element {@code i}; or an up projection, whose
 *     output {@code i} is row {@code i}
 * @param producerBias scaled like the producer, if it has one
 * @param consumers includes a router, which is not quantized but must be rescaled
 */
public record Feed(Tensor producer, @Nullable Tensor producerBias, List<Tensor> consumers) {}
