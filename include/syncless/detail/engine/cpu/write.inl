// Stores a tile in an output of int8, float32 or float64.

template <class Element, class T>
SYNCLESS_INLINE void write_as(Element* out, int64_t stride, const T* x, int64_t count) {
  using Stored = typename VectorOf<Element, kLanes<T> * sizeof(Element)>::Type;
  int64_t i = 0;
  for (; stride == 1 && i + kLanes<T> <= count; i += kLanes<T>) {
    if constexpr (std::is_integral_v<Element>) {
      store(out + i, __builtin_convertvector(__builtin_convertvector(load(x + i), Indices<T>), Stored));
    } else {
      // This vector may be as wide as two registers, and clang refuses to pass such a vector to `store`.
      const Stored converted = __builtin_convertvector(load(x + i), Stored);
      std::memcpy(out + i, &converted, sizeof converted);
    }
  }
  for (; i < count; ++i) out[i * stride] = static_cast<Element>(x[i]);
}

template <class T>
void write_span(const Job& job, int source, const Span& span, const T* x) {
  const Operand& operand = job.layout.operands[source];
  const c10::ScalarType dtype = job.program.sources[source].dtype;
  const int64_t stride = span.is_along_row ? operand.class_stride : operand.strides[0];
  const int64_t run = job.layout.sizes[0];
  for (int64_t done = 0, length = 0; done < span.count; done += length) {
    length = span.is_along_row ? span.count : std::min(span.count - done, run - (span.first + done) % run);
    void* const out = const_cast<char*>(job.layout.address(operand, span.first + done, span.column));
    if (dtype == c10::kFloat) write_as(static_cast<float*>(out), stride, x + done, length);
    if (dtype == c10::kDouble) write_as(static_cast<double*>(out), stride, x + done, length);
    if (dtype == c10::kChar) write_as(static_cast<int8_t*>(out), stride, x + done, length);
  }
}
