// Reads the lines of images for a `WindowReader`.

/// Copies the columns from `begin` to `end` of a line, which may lie beyond its edges. A null line holds zeros.
template <class T>
SYNCLESS_INLINE void copy_columns(const T* line, int64_t width, bool reflects, int64_t begin, int64_t end, T* out) {
  if (line == nullptr) return void(std::fill_n(out, end - begin, 0));
  for (; begin < std::min<int64_t>(end, 0); ++begin) *out++ = reflects ? line[-begin] : 0;
  if (const int64_t count = std::min(end, width) - begin; count > 0) {
    out = std::copy_n(line + begin, count, out);
    begin += count;
  }
  for (; begin < end; ++begin) *out++ = reflects ? line[2 * width - 2 - begin] : 0;
}

/// Copies one line of the window at each position of the span.
template <class T>
[[gnu::noinline]] void read_pixels(const Job& job, const Step& step, const Span& span, T* out) {
  const char* const data = job.layout.operands[static_cast<size_t>(step.value)].data;
  const auto line = static_cast<int64_t>(job.program.steps[step.operands[0]].value);
  const WindowReader& window = *job.program.window;
  const int64_t height = job.layout.height;
  const int64_t width = job.layout.width;
  const int64_t lines = window.lines(height);
  const int64_t length = window.line_length(width);
  const bool reflects = window.edge == WindowReader::Edge::reflect;
  const auto* plane = reinterpret_cast<const T*>(data) + span.first / length / lines * height * width;
  int64_t top = span.first / length % lines;
  for (int64_t done = 0, column = span.first % length; done < span.count; column = 0) {
    const int64_t y = top + line - window.top_margin();
    const int64_t inside = y < 0 ? -y : y < height ? y : 2 * height - 2 - y;
    const int64_t count = std::min(span.count - done, length - column);
    const int64_t begin = column - window.left_margin();
    copy_columns(reflects || inside == y ? plane + inside * width : nullptr, width, reflects, begin, begin + count,
                 out + done);
    done += count;
    if (++top < lines) continue;
    top = 0;
    plane += height * width;
  }
}

/// Writes the mask `Op::has_window`.
template <class T>
[[gnu::noinline]] void mark_windows(const Job& job, const Span& span, T* out) {
  const int64_t length = job.program.window->line_length(job.layout.width);
  const int64_t cut = 2 * job.program.window->half_width;
  std::memset(out, 0xff, span.count * sizeof(T));
  for (int64_t end = length - span.first % length; end - cut < span.count; end += length)
    std::fill(out + std::max<int64_t>(0, end - cut), out + std::min(end, span.count), 0);
}
