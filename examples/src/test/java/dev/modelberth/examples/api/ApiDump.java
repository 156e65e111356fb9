package dev.modelberth.examples.api;

import static java.util.stream.Collectors.joining;

import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.reflect.AnnotatedType;
import java.lang.reflect.Constructor;
import java.lang.reflect.Executable;
import java.lang.reflect.Field;
import java.lang.reflect.Member;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.lang.reflect.RecordComponent;
import java.lang.reflect.Type;
import java.lang.reflect.TypeVariable;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The public API as text: a line for each type, and an indented one for each of its members. */
final class ApiDump {
  private static final Pattern PACKAGE =
      Pattern.compile("\\b(java\\.([a-z]+\\.)+|dev\\.modelberth\\.)");

  private ApiDump() {}

  /** Of a module's source folder. */
  static String of(Path sources) {
    return publicSources(sources).stream()
        .map(file -> load(sources.relativize(file)))
        .flatMap(ApiDump::withNested)
        .sorted(Comparator.comparing(Class<?>::getPackageName).thenComparing(Class::getName))
        .map(ApiDump::describe)
        .collect(joining("\n"));
  }

  /** The files that may hold API. */
  static List<Path> publicSources(Path sources) {
    try (Stream<Path> files = Files.walk(sources)) {
      return files
          .filter(file -> file.getFileName().toString().matches("\\w+\\.java"))
          .filter(file -> !load(sources.relativize(file)).getName().contains(".internal."))
          .filter(file -> !file.getFileName().toString().startsWith("Vector"))
          .toList();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private static Class<?> load(Path source) {
    String name = source.toString().replace(".java", "").replace(File.separatorChar, '.');
    try {
      return Class.forName(name, false, ApiDump.class.getClassLoader());
    } catch (ClassNotFoundException e) {
      throw new IllegalStateException(e);
    }
  }

  private static Stream<Class<?>> withNested(Class<?> type) {
    return Modifier.isPublic(type.getModifiers())
        ? Stream.concat(
            Stream.of(type), Stream.of(type.getDeclaredClasses()).flatMap(ApiDump::withNested))
        : Stream.empty();
  }

  private static String describe(Class<?> type) {
    Stream<String> members =
        Stream.<Member[]>of(
                type.getDeclaredFields(), type.getDeclaredConstructors(), type.getDeclaredMethods())
            .flatMap(
                kind ->
                    Stream.of(kind)
                        .filter(ApiDump::isApi)
                        .sorted(Comparator.comparing(Member::getName).thenComparing(ApiDump::line)))
            .map(member -> "  " + line(member));
    String text = Stream.concat(Stream.of(header(type)), members).collect(joining("\n", "", "\n"));
    return PACKAGE.matcher(text).replaceAll("").replace('$', '.');
  }

  private static boolean isApi(Member member) {
    boolean everyClassHasIt = member.getName().matches("equals|hashCode|toString");
    boolean everyEnumHasIt =
        member.getDeclaringClass().isEnum() && member.getName().matches("values|valueOf");
    return (member.getModifiers() & (Modifier.PUBLIC | Modifier.PROTECTED)) != 0
        && !(member.isSynthetic() || everyClassHasIt || everyEnumHasIt);
  }

  private static String header(Class<?> type) {
    String name = type.getName() + variables(type.getTypeParameters());
    String supertypes =
        Stream.concat(
                Stream.ofNullable(type.getGenericSuperclass()),
                Stream.of(type.getGenericInterfaces()))
            .map(Type::getTypeName)
            .filter(each -> !each.matches("java\\.lang\\.(Object|Record|Enum<.*)"))
            .collect(joining(", "));
    String kind;
    if (type.isRecord()) {
      kind = "record ";
      name +=
          Stream.of(type.getRecordComponents())
              .map(RecordComponent::getName)
              .collect(joining(", ", "(", ")"));
    } else if (type.isEnum()) {
      kind = "enum ";
    } else if (type.isInterface()) {
      kind = type.isSealed() ? "sealed interface " : "interface ";
    } else {
      kind = Modifier.isFinal(type.getModifiers()) ? "final class " : "class ";
    }
    return kind + name + (supertypes.isEmpty() ? "" : " : " + supertypes);
  }

  private static String line(Member member) {
    int shown = Modifier.PROTECTED | Modifier.STATIC | Modifier.ABSTRACT;
    String modifiers = Modifier.toString(member.getModifiers() & shown);
    String rest;
    if (member instanceof Field field) {
      rest = name(field.getAnnotatedType()) + " " + field.getName();
    } else if (member instanceof Method method) {
      rest =
          "%s %s %s%s"
              .formatted(
                  variables(method.getTypeParameters()),
                  name(method.getAnnotatedReturnType()),
                  method.getName(),
                  parameters(method));
    } else {
      rest = "new" + parameters((Constructor<?>) member);
    }
    return (modifiers + " " + rest.strip()).strip();
  }

  private static String parameters(Executable executable) {
    String list =
        Stream.of(executable.getAnnotatedParameterTypes())
            .map(ApiDump::name)
            .collect(joining(", "));
    String thrown =
        Stream.of(executable.getGenericExceptionTypes())
            .map(Type::getTypeName)
            .collect(joining(", "));
    return "("
        + (executable.isVarArgs() ? list.replaceFirst("\\[]$", "...") : list)
        + ")"
        + (thrown.isEmpty() ? "" : " throws " + thrown);
  }

  private static String name(AnnotatedType type) {
    return (type.isAnnotationPresent(Nullable.class) ? "@Nullable " : "")
        + type.getType().getTypeName();
  }

  private static String variables(TypeVariable<?>[] variables) {
    return variables.length == 0
        ? ""
        : Stream.of(variables).map(ApiDump::variable).collect(joining(", ", "<", ">"));
  }

  private static String variable(TypeVariable<?> variable) {
    Type bound = variable.getBounds()[0];
    return variable.getName()
        + (bound.equals(Object.class) ? "" : " extends " + bound.getTypeName());
  }
}
