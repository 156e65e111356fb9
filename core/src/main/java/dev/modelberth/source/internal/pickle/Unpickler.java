package dev.modelberth.source.internal.pickle;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.modelberth.source.internal.weights.DType;
import java.nio.BufferUnderflowException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Interprets the part of pickle's protocol 2 that torch.save writes for a state dict. It builds
 * plain data, and knows a fixed list of globals by name: no class is loaded and no code runs.
 * Nothing recurses, and nothing is allocated for a length that the input doesn't hold.
 */
final class Unpickler {
  /** A class or function that the pickle names. */
  record Global(String name) {}

  /** A persistent id: ("storage", type, key, device, element count). */
  record Storage(DType dtype, String key, long elements) {}

  /** The arguments of torch's _rebuild_tensor. The offset and strides count elements. */
  record View(Storage storage, DType dtype, long offset, List<Long> shape, List<Long> strides) {}

  /** Says what is wrong, to a caller that knows the file's name. */
  static final class Malformed extends RuntimeException {
    Malformed(String reason) {
      super(reason);
    }
  }

  /** A tuple or list. It may hold itself, so it is never compared or printed. */
  static final class Sequence {
    final List<Object> items = new ArrayList<>();
  }

  /** A dict with plain keys. */
  static final class Dict {
    final Map<String, Object> entries = new LinkedHashMap<>();
  }

  private static final Object NONE = new Object();
  private static final int MAX_OPERATIONS = 4_000_000;
  private static final int MAX_RANK = 16;

  private static final String ORDERED_DICT = "collections.OrderedDict";
  private static final String TENSOR = "torch._utils._rebuild_tensor_v2";
  private static final String TENSOR_WITH_TYPE = "torch._utils._rebuild_tensor_v3";
  private static final String PARAMETER = "torch._utils._rebuild_parameter";
  private static final Set<String> FUNCTIONS =
      Set.of(ORDERED_DICT, TENSOR, TENSOR_WITH_TYPE, PARAMETER);
  private static final Map<String, DType> TYPES =
      Map.ofEntries(
          Map.entry("torch.BFloat16Storage", DType.BF16),
          Map.entry("torch.HalfStorage", DType.F16),
          Map.entry("torch.FloatStorage", DType.F32),
          Map.entry("torch.DoubleStorage", DType.F64),
          Map.entry("torch.LongStorage", DType.I64),
          Map.entry("torch.IntStorage", DType.I32),
          Map.entry("torch.CharStorage", DType.I8),
          Map.entry("torch.ByteStorage", DType.U8),
          Map.entry("torch.BoolStorage", DType.BOOL),
          Map.entry("torch.storage.UntypedStorage", DType.U8),
          Map.entry("torch.float8_e4m3fn", DType.F8_E4M3),
          Map.entry("torch.float8_e8m0fnu", DType.F8_E8M0));

  private final ByteBuffer in;
  private final List<Object> stack = new ArrayList<>();
  private final Deque<Integer> marks = new ArrayDeque<>();
  private final Map<Integer, Object> memo = new HashMap<>();
  private final Map<String, Storage> storages;

  private Unpickler(ByteBuffer in, Map<String, Storage> storages) {
    this.in = in.order(ByteOrder.LITTLE_ENDIAN);
    this.storages = storages;
  }

  /** Reads one pickle, leaves the buffer after it, and adds the storages that it names. */
  static Object load(ByteBuffer in, Map<String, Storage> storages) {
    Unpickler machine = new Unpickler(in, storages);
    try {
      for (int count = 0; count < MAX_OPERATIONS; count++) {
        int opcode = in.get() & 0xFF;
        if (opcode == '.') {
          return machine.pop();
        }
        machine.run(opcode);
      }
    } catch (BufferUnderflowException e) {
      throw new Malformed("its pickle ends early");
    }
    throw new Malformed("its pickle has more than " + MAX_OPERATIONS + " operations");
  }

  private void run(int opcode) {
    switch (opcode) {
      case 0x80 -> in.get(); // PROTO
      case '(' -> marks.push(stack.size());
      case 'N' -> stack.add(NONE);
      case 0x88, 0x89 -> stack.add(opcode == 0x88);
      case 'K' -> stack.add((long) (in.get() & 0xFF));
      case 'M' -> stack.add((long) in.getChar());
      case 'J' -> stack.add((long) in.getInt());
      case 0x8a -> stack.add(longInteger(bytes(in.get() & 0xFF)));
      case 'G' -> stack.add(Double.longBitsToDouble(Long.reverseBytes(in.getLong())));
      case 'X' -> stack.add(new String(bytes(in.getInt()), UTF_8));
      case 'U' -> stack.add(new String(bytes(in.get() & 0xFF), UTF_8));
      case ')', ']' -> stack.add(new Sequence());
      case '}' -> stack.add(new Dict());
      case 't' -> stack.add(sequence(popToMark()));
      case 0x85, 0x86, 0x87 -> stack.add(sequence(pop(opcode - 0x84))); // TUPLE1 to TUPLE3
      case 'a' -> append(pop(1));
      case 'e' -> append(popToMark());
      case 's' -> setItems(pop(2));
      case 'u' -> setItems(popToMark());
      case 'q' -> memo.put(in.get() & 0xFF, top());
      case 'r' -> memo.put(in.getInt(), top());
      case 'h' -> stack.add(recall(in.get() & 0xFF));
      case 'j' -> stack.add(recall(in.getInt()));
      case 'c' -> stack.add(global(line() + "." + line()));
      case 'Q' -> stack.add(storage(as(Sequence.class, pop())));
      case 'R' -> stack.add(call(pop(2)));
      case 'b' -> pop(); // BUILD gives a state dict its _metadata, which says nothing of weights.
      default ->
          throw new Malformed(
              "its pickle has the opcode 0x%02x, which torch.save's default protocol doesn't use"
                  .formatted(opcode));
    }
  }

  private static Global global(String name) {
    if (!FUNCTIONS.contains(name) && !TYPES.containsKey(name)) {
      String shown = name.substring(0, Math.min(100, name.length())).replaceAll("\\P{Graph}", "?");
      throw new Malformed(
          "its pickle calls " + shown + ", which no state dict needs and is never run");
    }
    return new Global(name);
  }

  private Storage storage(Sequence id) {
    Storage storage =
        new Storage(type(item(id, 1)), as(String.class, item(id, 2)), count(item(id, 4)));
    if (id.items.size() > 5 && id.items.get(5) != NONE) {
      throw new Malformed("it has a view of a storage, as only PyTorch 0.3 and older wrote");
    }
    if (!storages.computeIfAbsent(storage.key, key -> storage).equals(storage)) {
      throw new Malformed("it describes one storage in two ways");
    }
    return storage;
  }

  private static Object call(List<Object> call) {
    String function = as(Global.class, call.get(0)).name;
    Sequence arguments = as(Sequence.class, call.get(1));
    if (function.equals(ORDERED_DICT) && arguments.items.isEmpty()) {
      return new Dict();
    } else if (function.equals(PARAMETER)) {
      return as(View.class, item(arguments, 0));
    } else if (!function.equals(TENSOR) && !function.equals(TENSOR_WITH_TYPE)) {
      throw unexpected();
    }
    Storage storage = as(Storage.class, item(arguments, 0));
    DType dtype = function.equals(TENSOR) ? storage.dtype : type(item(arguments, 6));
    return new View(
        storage,
        dtype,
        count(item(arguments, 1)),
        counts(item(arguments, 2)),
        counts(item(arguments, 3)));
  }

  private void append(List<Object> items) {
    as(Sequence.class, top()).items.addAll(items);
  }

  private void setItems(List<Object> pairs) {
    if (pairs.size() % 2 != 0) {
      throw unexpected();
    }
    for (int i = 0; i < pairs.size(); i += 2) {
      as(Dict.class, top()).entries.put(as(String.class, pairs.get(i)), pairs.get(i + 1));
    }
  }

  private static Sequence sequence(List<Object> items) {
    Sequence sequence = new Sequence();
    sequence.items.addAll(items);
    return sequence;
  }

  private static DType type(Object global) {
    return as(DType.class, TYPES.get(as(Global.class, global).name));
  }

  private static long count(Object value) {
    long count = as(Long.class, value);
    if (count < 0) {
      throw new Malformed("its pickle has a negative size");
    }
    return count;
  }

  private static List<Long> counts(Object tuple) {
    List<Object> items = as(Sequence.class, tuple).items;
    if (items.size() > MAX_RANK) {
      throw new Malformed("a tensor has more than " + MAX_RANK + " dimensions");
    }
    return items.stream().map(Unpickler::count).toList();
  }

  private static Object item(Sequence sequence, int index) {
    return index < sequence.items.size() ? sequence.items.get(index) : NONE;
  }

  static <T> T as(Class<T> type, @Nullable Object value) {
    if (!type.isInstance(value)) {
      throw unexpected();
    }
    return type.cast(value);
  }

  private static Malformed unexpected() {
    return new Malformed("its pickle is not that of a state dict");
  }

  /** Only the old format's magic number is longer than eight bytes, and is no size. */
  private static Object longInteger(byte[] littleEndian) {
    long value = littleEndian.length > 0 && littleEndian[littleEndian.length - 1] < 0 ? -1 : 0;
    for (int i = littleEndian.length - 1; i >= 0; i--) {
      value = value << 8 | (littleEndian[i] & 0xFF);
    }
    return littleEndian.length > Long.BYTES ? NONE : value;
  }

  private byte[] bytes(int length) {
    if (length < 0 || length > in.remaining()) {
      throw new BufferUnderflowException();
    }
    byte[] bytes = new byte[length];
    in.get(bytes);
    return bytes;
  }

  private String line() {
    StringBuilder line = new StringBuilder();
    for (byte next; (next = in.get()) != '\n'; ) {
      line.append((char) (next & 0xFF));
    }
    return line.toString();
  }

  private Object recall(int index) {
    return as(Object.class, memo.get(index));
  }

  private Object top() {
    return as(Object.class, stack.isEmpty() ? null : stack.get(stack.size() - 1));
  }

  private Object pop() {
    return pop(1).get(0);
  }

  private List<Object> popToMark() {
    return pop(stack.size() - as(Integer.class, marks.poll()));
  }

  private List<Object> pop(int count) {
    if (count < 0 || count > stack.size()) {
      throw unexpected();
    }
    List<Object> end = stack.subList(stack.size() - count, stack.size());
    List<Object> items = List.copyOf(end);
    end.clear();
    return items;
  }
}
