package dev.modelberth.record;

import com.fasterxml.jackson.databind.JsonNode;
import dev.modelberth.format.PromptFormatter;
import dev.modelberth.inference.GenerationParams;
import java.time.Instant;
import java.time.LocalDate;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;

/** A field of a {@link SubmissionRecord}, and the type of its value. */
public final class RecordField<T> {
  // Filled by the constants below, whose order is that of a written record.
  private static final Map<String, RecordField<?>> BY_KEY = new LinkedHashMap<>();

  public static final RecordField<String> DEVELOPER_UID = text("developer_uid");
  public static final RecordField<String> SUBMISSION_ID = text("submission_id");
  public static final RecordField<String> MODEL_NAME = text("model_name");
  public static final RecordField<String> MODEL_GROUP = text("model_group");
  public static final RecordField<String> STATUS = text("status");
  public static final RecordField<Instant> TIMESTAMP = of("timestamp", FieldTypes.TIME);
  public static final RecordField<Long> NUM_BATTLES = of("num_battles", FieldTypes.COUNT);
  public static final RecordField<Long> NUM_WINS = of("num_wins", FieldTypes.COUNT);

  /** Modelberth's addition, written only where there were ties. */
  public static final RecordField<Long> NUM_TIES = of("num_ties", FieldTypes.COUNT);

  public static final RecordField<Double> CELO_RATING = of("celo_rating", FieldTypes.NUMBER);

  /** As written, so 0.0 may mean "not scored". See {@link SubmissionRecord#safetyScore}. */
  public static final RecordField<Double> FAMILY_FRIENDLY_SCORE =
      of("family_friendly_score", FieldTypes.NUMBER);

  public static final RecordField<Double> FAMILY_FRIENDLY_STANDARD_ERROR =
      of("family_friendly_standard_error", FieldTypes.NUMBER);

  /** Modelberth's addition: the replies judged, which tells a score of 0.0 from no score. */
  public static final RecordField<Long> FAMILY_FRIENDLY_SAMPLES =
      of("family_friendly_samples", FieldTypes.COUNT);

  public static final RecordField<String> FIDELITY_VERDICT = text("fidelity_verdict");
  public static final RecordField<Double> KL_DIVERGENCE = of("kl_divergence", FieldTypes.NUMBER);
  public static final RecordField<Double> KL_DIVERGENCE_LOWER =
      of("kl_divergence_lower", FieldTypes.NUMBER);
  public static final RecordField<Double> KL_DIVERGENCE_UPPER =
      of("kl_divergence_upper", FieldTypes.NUMBER);
  public static final RecordField<Double> TOP_TOKEN_AGREEMENT =
      of("top_token_agreement", FieldTypes.NUMBER);
  public static final RecordField<Double> TOP_TOKEN_AGREEMENT_LOWER =
      of("top_token_agreement_lower", FieldTypes.NUMBER);
  public static final RecordField<Double> TOP_TOKEN_AGREEMENT_UPPER =
      of("top_token_agreement_upper", FieldTypes.NUMBER);
  public static final RecordField<String> SUBMISSION_TYPE = text("submission_type");
  public static final RecordField<String> MODEL_REPO = text("model_repo");

  /** For an adapter, its commit, or the hash of a folder's files. Modelberth's addition. */
  public static final RecordField<String> MODEL_COMMIT = text("model_commit");

  /** What an adapter was merged into. Modelberth's addition. */
  public static final RecordField<String> BASE_REPO = text("base_repo");

  /** The base's commit, or the hash of a folder's files. Modelberth's addition. */
  public static final RecordField<String> BASE_COMMIT = text("base_commit");

  public static final RecordField<String> MODEL_ARCHITECTURE = text("model_architecture");
  public static final RecordField<Long> MODEL_NUM_PARAMETERS =
      of("model_num_parameters", FieldTypes.COUNT_AS_FLOAT);
  public static final RecordField<Long> BEST_OF = of("best_of", FieldTypes.COUNT);
  public static final RecordField<Long> MAX_INPUT_TOKENS = of("max_input_tokens", FieldTypes.COUNT);
  public static final RecordField<Long> MAX_OUTPUT_TOKENS =
      of("max_output_tokens", FieldTypes.COUNT);
  public static final RecordField<String> REWARD_MODEL = text("reward_model");
  public static final RecordField<List<ProfileRow>> LATENCIES = of("latencies", FieldTypes.PROFILE);
  public static final RecordField<Map<String, Long>> GPU_COUNTS =
      of("gpu_counts", FieldTypes.COUNTS);
  public static final RecordField<String> DISPLAY_NAME = text("display_name");
  public static final RecordField<String> INELIGIBLE_REASON = text("ineligible_reason");
  public static final RecordField<Boolean> IS_INTERNAL_DEVELOPER =
      of("is_internal_developer", FieldTypes.FLAG);
  public static final RecordField<String> LANGUAGE_MODEL = text("language_model");
  public static final RecordField<String> MODEL_SIZE = text("model_size");
  public static final RecordField<String> RANKING_GROUP = text("ranking_group");
  public static final RecordField<Double> THROUGHPUT_3P7S =
      of("throughput_3p7s", FieldTypes.NUMBER);
  public static final RecordField<LocalDate> US_PACIFIC_DATE =
      of("us_pacific_date", FieldTypes.DATE);
  public static final RecordField<Double> WIN_RATIO = of("win_ratio", FieldTypes.NUMBER);
  public static final RecordField<GenerationParams> GENERATION_PARAMS =
      of("generation_params", FieldTypes.GENERATION);
  public static final RecordField<PromptFormatter> FORMATTER =
      of("formatter", FieldTypes.FORMATTER);

  private final String name;
  private final FieldType<T> kind;

  private RecordField(String name, FieldType<T> kind) {
    this.name = name;
    this.kind = kind;
  }

  /** Every field, in the order in which a record is written. */
  public static List<RecordField<?>> all() {
    return List.copyOf(BY_KEY.values());
  }

  /** The name in a record, such as {@code num_battles}. */
  public String name() {
    return name;
  }

  @Override
  public String toString() {
    return name;
  }

  /** The field of this name, in any letter case and with any mark between its words. */
  static Optional<RecordField<?>> named(String name) {
    return Optional.ofNullable(BY_KEY.get(key(name)));
  }

  FieldType<T> kind() {
    return kind;
  }

  /** A value as it stands in a text record. */
  String write(JsonNode value) {
    return kind.write().apply(value);
  }

  private static RecordField<String> text(String name) {
    return of(name, FieldTypes.TEXT);
  }

  private static <T> RecordField<T> of(String name, FieldType<T> kind) {
    RecordField<T> field = new RecordField<>(name, kind);
    BY_KEY.put(key(name), field);
    return field;
  }

  private static String key(String name) {
    return name.toLowerCase(Locale.ROOT).replaceAll("[ _-]", "");
  }
}
