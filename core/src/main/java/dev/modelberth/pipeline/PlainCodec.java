package dev.modelberth.pipeline;

import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.DeserializationContext;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JsonDeserializer;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.module.SimpleModule;
import com.fasterxml.jackson.databind.ser.std.ToStringSerializer;
import java.io.IOException;
import java.lang.reflect.ParameterizedType;
import java.lang.reflect.RecordComponent;
import java.lang.reflect.Type;
import java.math.BigDecimal;
import java.net.URI;
import java.time.Duration;
import java.time.Instant;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.function.Function;

/** Stores plain values, and records of them, as JSON that names no class. */
final class PlainCodec<T> implements Codec<T> {
  private static final Set<Class<?>> SCALARS =
      Set.of(
          String.class,
          Boolean.class,
          Integer.class,
          Long.class,
          Float.class,
          Double.class,
          BigDecimal.class,
          Duration.class,
          Instant.class,
          URI.class,
          UUID.class);

  private final Class<T> type;

  PlainCodec(String key, Class<T> type) {
    requirePlain(key, type, new HashSet<>());
    this.type = type;
  }

  @Override
  public String encode(T value) {
    try {
      return Mapper.INSTANCE.writeValueAsString(value);
    } catch (JsonProcessingException e) {
      throw new IllegalStateException(
          "Can't store a " + type.getSimpleName() + ": " + e.getOriginalMessage(), e);
    }
  }

  @Override
  public T decode(String text) {
    try {
      return Mapper.INSTANCE.readValue(text, type);
    } catch (JsonProcessingException e) {
      throw new IllegalStateException(
          "The stored value is not a " + type.getSimpleName() + ": " + e.getOriginalMessage(), e);
    }
  }

  private static void requirePlain(String key, Type type, Set<Type> seen) {
    if (!seen.add(type)) {
      return;
    }
    if (type instanceof Class<?> record && record.isRecord()) {
      for (RecordComponent component : record.getRecordComponents()) {
        requirePlain(key, component.getGenericType(), seen);
      }
    } else if (type instanceof ParameterizedType container && isContainer(container)) {
      for (Type argument : container.getActualTypeArguments()) {
        requirePlain(key, argument, seen);
      }
    } else if (!(type instanceof Class<?> scalar && isScalar(scalar))) {
      throw new IllegalArgumentException(
          "Key %s can't store a %s by itself: it is not a plain value or a record of them. Use StageKey.of(name, codec)."
              .formatted(key, type.getTypeName()));
    }
  }

  private static boolean isScalar(Class<?> type) {
    return type.isPrimitive() || type.isEnum() || SCALARS.contains(type);
  }

  private static boolean isContainer(ParameterizedType type) {
    Type raw = type.getRawType();
    return raw.equals(List.class)
        || raw.equals(Set.class)
        || (raw.equals(Map.class) && type.getActualTypeArguments()[0].equals(String.class));
  }

  /** Built on first use, since declaring a key should cost nothing. */
  private static final class Mapper {
    static final ObjectMapper INSTANCE =
        new ObjectMapper()
            .disable(DeserializationFeature.FAIL_ON_UNKNOWN_PROPERTIES)
            .registerModules(
                asText(Duration.class, Duration::parse), asText(Instant.class, Instant::parse));

    private static <V> SimpleModule asText(Class<V> type, Function<String, V> parser) {
      return new SimpleModule(type.getName())
          .addSerializer(type, ToStringSerializer.instance)
          .addDeserializer(
              type,
              new JsonDeserializer<V>() {
                @Override
                public V deserialize(JsonParser json, DeserializationContext context)
                    throws IOException {
                  return parser.apply(json.getText());
                }
              });
    }
  }
}
