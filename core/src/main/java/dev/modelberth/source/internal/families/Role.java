package dev.modelberth.source.internal.families;

/** What a tensor does in the model. A weight and its bias have the same role. */
public enum Role {
  EMBEDDING,
  POSITION_EMBEDDING,
  TYPE_EMBEDDING,
  EMBEDDING_NORM,
  ATTENTION_NORM,
  QUERY,
  KEY,
  VALUE,
  QUERY_KEY_VALUE,
  /** Latent attention projects down to a low rank, normalizes that, and projects up again. */
  QUERY_LATENT,
  QUERY_LATENT_NORM,
  QUERY_FROM_LATENT,
  KV_LATENT,
  KV_LATENT_NORM,
  KV_FROM_LATENT,
  QUERY_NORM,
  KEY_NORM,
  ATTENTION_OUTPUT,
  /** BERT normalizes after attention, where most decoders do so only before. */
  ATTENTION_OUTPUT_NORM,
  MLP_NORM,
  GATE,
  UP,
  /** The gate's rows, and then those of up. */
  GATE_UP,
  DOWN,
  LAYER_OUTPUT_NORM,
  ROUTER,
  /** What GLM adds to the router's scores when it picks experts. */
  ROUTER_CORRECTION,
  EXPERT_GATE,
  EXPERT_UP,
  EXPERT_DOWN,
  SHARED_GATE,
  SHARED_UP,
  SHARED_DOWN,
  OUTPUT_NORM,
  OUTPUT,
  POOLER,
  /** A classifier's last matrix. */
  SCORE;

  /** Whether this is a matrix of attention or of an MLP, which is what recipes quantize. */
  public boolean isProjection() {
    return switch (this) {
      case QUERY, KEY, VALUE, ATTENTION_OUTPUT, GATE, UP, DOWN -> true;
      case EXPERT_GATE, EXPERT_UP, EXPERT_DOWN, SHARED_GATE, SHARED_UP, SHARED_DOWN -> true;
      case QUERY_KEY_VALUE, GATE_UP -> true;
      case QUERY_LATENT, QUERY_FROM_LATENT, KV_LATENT, KV_FROM_LATENT -> true;
      default -> false;
    };
  }

  /** Whether this is a linear layer that stays as it is, and so belongs in an ignore list. */
  public boolean isKeptLinear() {
    return this == ROUTER || this == OUTPUT || this == POOLER || this == SCORE;
  }

  public boolean isClassifierHead() {
    return this == POOLER || this == SCORE;
  }

  public boolean isNorm() {
    return name().endsWith("_NORM");
  }
}
