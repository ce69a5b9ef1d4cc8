// Reads elements of any dtype and strides into a tile.

template <class T, class Element>
SYNCLESS_INLINE Vector<T> load_converted(const Element* p) {
  if constexpr (std::is_same_v<Element, T>) {
    return load(p);
  } else if constexpr (!std::is_integral_v<Element>) {
    return load_widened(p);
  } else if constexpr (std::is_same_v<Element, uint8_t>) {
    return __builtin_convertvector(load_widened(p), Vector<float>);
  } else {
    return __builtin_convertvector(load_as<typename VectorOf<Element, kLanes<T> * sizeof(Element)>::Type>(p),
                                   Vector<T>);
  }
}

/// Converts adjacent elements, which must fill at least one vector. The last vector overlaps the one before.
template <class Element, class T>
SYNCLESS_INLINE void convert(const char* source, int64_t count, T* out) {
  const auto* elements = reinterpret_cast<const Element*>(source);
  const int64_t last = count - kLanes<T>;
#pragma GCC unroll 2
  for (int64_t i = 0; i < last; i += kLanes<T>) store(out + i, load_converted<T>(elements + i));
  store(out + last, load_converted<T>(elements + last));
}

/// Converts int64 labels, which AVX2 has no instruction for. It returns false if one of them does not fit an int32.
SYNCLESS_INLINE bool convert_labels(const char* source, int64_t count, float* out) {
  constexpr uint64_t kBias = uint64_t{1} << 31;
  Unsigned<double> seen{};
  for (int64_t next = 0; next < count; next += kLanes<float>) {
    const int64_t i = std::min(next, count - kLanes<float>);
    prefetch(source, i * 8 + 16 * kCacheLine);
    const auto first = load_as<Unsigned<double>>(source + i * 8);
    const auto second = load_as<Unsigned<double>>(source + i * 8 + kVectorBytes);
    seen |= (first + kBias) | (second + kBias);
    store(out + i,
          __builtin_convertvector(low_halves(as<Bits<double>>(first), as<Bits<double>>(second)), Vector<float>));
  }
  return lane_bits<double>(seen >> 32 != 0) == 0;
}

/// Takes labels up to 2^51. Added to the bits of 1.5 * 2^52, such an integer adds itself to that number.
SYNCLESS_INLINE bool convert_labels(const char* source, int64_t count, double* out) {
  constexpr double kCarrier = 0x1.8p52;
  Unsigned<double> seen{};
  for (int64_t next = 0; next < count; next += kLanes<double>) {
    const int64_t i = std::min(next, count - kLanes<double>);
    const auto labels = load_as<Unsigned<double>>(source + i * 8);
    seen |= labels + (uint64_t{1} << 51);
    store(out + i, as<Vector<double>>(labels + as<uint64_t>(kCarrier)) - kCarrier);
  }
  return lane_bits<double>(seen >> 52 != 0) == 0;
}

/// Loads elements that are `step` bytes apart. Filling a register with them is cheaper than storing each one.
template <class T, size_t... kLane>
SYNCLESS_INLINE Vector<T> load_apart(const char* first, int64_t step, std::index_sequence<kLane...> /*lanes*/) {
  return Vector<T>{load_as<T>(first + static_cast<int64_t>(kLane) * step)...};
}

template <class T>
SYNCLESS_INLINE void gather(const char* source, int64_t step, int64_t count, T* out) {
  for (int64_t next = 0; next < count; next += kLanes<T>) {
    const int64_t i = std::min(next, count - kLanes<T>);
    prefetch(source, (i + kTile / 2) * step);
    store(out + i, load_apart<T>(source + i * step, step, std::make_index_sequence<kLanes<T>>()));
  }
}

template <class T>
inline constexpr c10::ScalarType kDtype = sizeof(T) == 4 ? c10::kFloat : c10::kDouble;

template <class T>
void read_run(c10::ScalarType dtype, const char* source, int64_t stride, int64_t count, T* out) {
  if (stride == 0 && count >= kLanes<T>) {
    const Vector<T> value = splat(read_element<T>(dtype, source));
    fill(out, value, count - kLanes<T>);
    return store(out + count - kLanes<T>, value);
  }
  if (stride == 1 && count >= kLanes<T>) {
    if (dtype == c10::kFloat) return convert<float>(source, count, out);
    if (dtype == c10::kInt) return convert<int32_t>(source, count, out);
    if (dtype == c10::kLong && convert_labels(source, count, out)) return;
    if constexpr (sizeof(T) == 4) {
      if (dtype == c10::kBFloat16) return convert<c10::BFloat16>(source, count, out);
      if (dtype == c10::kHalf) return convert<c10::Half>(source, count, out);
      if (dtype == c10::kByte || dtype == c10::kBool) return convert<uint8_t>(source, count, out);
    } else {
      if (dtype == c10::kDouble) return convert<double>(source, count, out);
    }
  }
  if (dtype == kDtype<T> && count >= kLanes<T>) return gather(source, stride * int64_t{sizeof(T)}, count, out);
  read_elements(dtype, source, stride, count, out);
}

template <class T>
SYNCLESS_INLINE bool can_alias(c10::ScalarType dtype, const char* address, int64_t stride) {
  return dtype == kDtype<T> && stride == 1 && reinterpret_cast<uintptr_t>(address) % sizeof(T) == 0;
}

/// Returns whether steps can read a tile straight from the tensor. They read past its end to finish an unrolled loop,
/// and that must stay inside the tensor's storage.
template <class T>
SYNCLESS_INLINE bool can_alias_tile(c10::ScalarType dtype, const char* address, int64_t stride, int64_t count,
                                    const char* end) {
  const bool stays_inside =
      count % kTurn<T> == 0 || end - address >= (count + kTurn<T>)*static_cast<int64_t>(sizeof(T));
  return stays_inside && can_alias<T>(dtype, address, stride);
}

/// Returns one column of the `count` positions that start at `first`. It points into the tensor if they can be used
/// there, and otherwise copies them to `buffer`.
template <class T>
const T* read_tile(const Job& job, int source, int64_t first, int64_t count, int64_t column, T* buffer) {
  if (const Workspace::Columns& columns = job.workspace.columns[source]; columns.first != nullptr) {
    return static_cast<const T*>(columns.first) + column * columns.pitch;
  }
  const BatchLayout& layout = job.layout;
  const Operand& operand = layout.operands[source];
  const c10::ScalarType dtype = job.program.sources[source].dtype;
  const int64_t stride = operand.strides[0];
  const int64_t run = layout.sizes[0];
  int64_t into_run = layout.sizes.size() == 1 ? first : first % run;
  int64_t runs_left = 0;  // how many more runs follow along dimension 1
  const char* run_start = nullptr;
  for (int64_t done = 0; done < count; into_run = 0) {
    if (runs_left-- > 0) {
      run_start += operand.strides[1] * operand.element_size;
    } else {
      const int64_t position = first + done - into_run;
      run_start = layout.address(operand, position, column);
      if (count - done > run - into_run) runs_left = layout.sizes[1] - 1 - position / run % layout.sizes[1];
    }
    const char* address = run_start + into_run * stride * operand.element_size;
    const int64_t length = std::min(count - done, run - into_run);
    if (length == count && can_alias_tile<T>(dtype, address, stride, count, operand.storage_end)) {
      return reinterpret_cast<const T*>(address);
    }
    read_run(dtype, address, stride, length, buffer + done);
    done += length;
  }
  return buffer;
}

template <class T>
const T* read_source(const Job& job, int source, const Span& span, T* buffer) {
  const Source& about = job.program.sources[source];
  const Operand& operand = job.layout.operands[source];
  if (span.is_along_row) {
    const char* const address = job.layout.address(operand, span.first, span.column);
    if (can_alias_tile<T>(about.dtype, address, operand.class_stride, span.count, operand.storage_end))
      return reinterpret_cast<const T*>(address);
    read_run(about.dtype, address, operand.class_stride, span.count, buffer);
    return buffer;
  }
  if (!about.is_uniform()) return read_tile(job, source, span.first, span.count, span.column, buffer);
  // A uniform source has one value in the range that is being swept. Other ranges may have others, as runs of groups
  // do.
  const bool is_number = operand.kind != Input::Kind::tensor;
  const char* const address = is_number || span.first == 0 ? operand.data : job.layout.address(operand, span.first);
  fill(buffer, splat(is_number ? T(operand.number) : read_element<T>(operand.dtype, address)), span.count);
  return buffer;
}
