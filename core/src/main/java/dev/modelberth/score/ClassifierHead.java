package dev.modelberth.score;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import dev.modelberth.internal.Json;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Map;
import java.util.Optional;

/**
 * The layers of a sequence classifier that follow its pooled vector: BERT's pooler and classifier,
 * or a decoder's score matrix.
 */
final class ClassifierHead {
  static final String FILE_NAME = "head.safetensors";

  private final Optional<Linear> pooler;
  private final Linear output;

  private ClassifierHead(Optional<Linear> pooler, Linear output) {
    this.pooler = pooler;
    this.output = output;
  }

  /** Reads a safetensors file of F32 tensors under the names that transformers gives them. */
  static ClassifierHead parse(byte[] file) {
    ByteBuffer bytes = ByteBuffer.wrap(file).order(ByteOrder.LITTLE_ENDIAN);
    long length = file.length < Long.BYTES ? -1 : bytes.getLong();
    if (length < 0 || length > bytes.remaining()) {
      throw damaged("it has no header");
    }
    JsonNode header = Json.parse(FILE_NAME, new String(file, Long.BYTES, (int) length, UTF_8));
    ByteBuffer data = bytes.position(Long.BYTES + (int) length).slice();
    Linear output =
        linear(header, data, "classifier")
            .or(() -> linear(header, data, "score"))
            .orElseThrow(() -> damaged("it has neither classifier.weight nor score.weight"));
    return new ClassifierHead(linear(header, data, "pooler.dense"), output);
  }

  double[] logits(double[] pooled) {
    double[] input = pooled;
    if (pooler.isPresent()) {
      input = pooler.get().apply(pooled);
      for (int i = 0; i < input.length; i++) {
        input[i] = Math.tanh(input[i]);
      }
    }
    return output.apply(input);
  }

  private static Optional<Linear> linear(JsonNode header, ByteBuffer data, String layer) {
    return tensor(header, layer + ".weight")
        .map(
            weight -> {
              int outputs = weight.path("shape").path(0).asInt();
              int inputs = weight.path("shape").path(1).asInt();
              float[] weights = values(weight, data, (long) outputs * inputs);
              float[] bias =
                  tensor(header, layer + ".bias")
                      .map(entry -> values(entry, data, outputs))
                      .orElseGet(() -> new float[outputs]);
              return new Linear(weights, bias, inputs);
            });
  }

  private static Optional<JsonNode> tensor(JsonNode header, String name) {
    return header
        .propertyStream()
        .filter(entry -> entry.getKey().equals(name) || entry.getKey().endsWith("." + name))
        .map(Map.Entry::getValue)
        .findFirst();
  }

  private static float[] values(JsonNode tensor, ByteBuffer data, long count) {
    long begin = tensor.path("data_offsets").path(0).asLong();
    long end = tensor.path("data_offsets").path(1).asLong();
    if (!tensor.path("dtype").asText().equals("F32")
        || count < 1
        || begin < 0
        || end > data.limit()
        || end - begin != count * Float.BYTES) {
      throw damaged("it does not hold the F32 tensor " + tensor);
    }
    float[] values = new float[(int) count];
    data.slice((int) begin, (int) (end - begin))
        .order(ByteOrder.LITTLE_ENDIAN)
        .asFloatBuffer()
        .get(values);
    return values;
  }

  private static IllegalArgumentException damaged(String why) {
    return new IllegalArgumentException(FILE_NAME + " is damaged: " + why + ".");
  }

  private static final class Linear {
    private final float[] weights;
    private final float[] bias;
    private final int inputs;

    Linear(float[] weights, float[] bias, int inputs) {
      this.weights = weights;
      this.bias = bias;
      this.inputs = inputs;
    }

    double[] apply(double[] input) {
      if (input.length != inputs) {
        throw new ScoringException(
            "The server's vector has %d values, but the classifier takes %d. Is it the same model?"
                .formatted(input.length, inputs));
      }
      double[] output = new double[bias.length];
      for (int row = 0; row < output.length; row++) {
        double sum = bias[row];
        for (int column = 0; column < inputs; column++) {
          sum += weights[row * inputs + column] * input[column];
        }
        output[row] = sum;
      }
      return output;
    }
  }
}
