#include "command/data/arrays.hpp"

#include <ATen/EmptyTensor.h>
#include <ATen/ops/arange.h>
#include <ATen/ops/stack.h>

namespace syncless::command {
namespace {

/// Turns a vector of integers into labels, which are their decimal digits.
FieldValues integers_as_labels(const at::Tensor& integers) {
  const at::Tensor indices = integers.to(at::kLong, /*non_blocking=*/false, /*copy=*/true);
  std::unordered_map<int64_t, int64_t> known;
  Names labels;
  for (int64_t& value : std::span(indices.mutable_data_ptr<int64_t>(), indices.numel())) {
    const auto [entry, is_new] = known.try_emplace(value);
    if (is_new) entry->second = labels.add(std::to_string(value));
    value = entry->second;
  }
  return {indices, std::move(labels)};
}

class ArrayTable : public Table {
 public:
  ArrayTable(const Arrays& arrays, const std::vector<Field>& fields) {
    origin.unit = "index";
    const bool is_unnamed = arrays.names == std::vector<std::string>{""};
    if (is_unnamed && std::ranges::count(fields, false, &Field::is_optional) > 1)
      fail("it holds one array, so name a file for each input, as in --preds a.npy --target b.npy");
    int64_t row_bytes = 0;
    for (const Field& field : fields) {
      Source& source = sources_.emplace_back(field);
      for (const size_t index : choose(arrays.names, source, is_unnamed)) {
        const std::string subject = is_unnamed ? "the array" : "array " + excerpt(arrays.names[index]);
        const Array& array = source.arrays.emplace_back(explaining(subject + ": ", [&] { return arrays.open(index); }));
        source.subjects.push_back(subject);
        if (array.shape.empty()) fail(subject, ": it must have a dimension of samples, got a single value");
        if (std::ranges::count(at::IntArrayRef(array.shape).slice(1), 0) > 0)
          fail(subject, ": each sample must have a value, got the shape ", at::IntArrayRef(array.shape));
        if (!rows_) rows_ = array.shape[0];
        if (array.shape[0] != *rows_)
          fail(subject, ": it must have the ", *rows_, " samples of the other arrays in dimension 0, got the shape ",
               at::IntArrayRef(array.shape));
        row_bytes += bytes_of(at::IntArrayRef(array.shape).slice(1), array.element_bytes);
      }
      origin.columns.push_back(source.subjects.size() == 1 ? source.subjects[0] : "arrays " + excerpt(field.name));
    }
    rows_per_piece_ = std::max<int64_t>(1, kPieceBytes / std::max<int64_t>(sizeof(int64_t), row_bytes));
  }

  std::optional<TableRows> next() override {
    const int64_t count = std::min(rows_per_piece_, rows_.value_or(0) - first_);
    if (count == 0) return std::nullopt;
    TableRows rows{{}, at::arange(first_, first_ + count, at::kLong)};
    for (size_t i = 0; i < sources_.size(); ++i)
      rows.fields.push_back(explaining(origin.columns[i] + ": ", [&] { return read(sources_[i], count); }));
    first_ += count;
    return rows;
  }

 private:
  /// Holds the arrays of one field.
  struct Source {
    Field field;
    std::vector<Array> arrays = {};
    std::vector<std::string> subjects = {};
    std::vector<std::string> keys = {};  ///< They name the inputs of a model, if those are a dict.
  };

  static std::vector<size_t> choose(const std::vector<std::string>& names, Source& source, bool is_unnamed) {
    const Field& field = source.field;
    if (is_unnamed && field.is_optional) return {};
    if (is_unnamed || (field.takes_any_name && names.size() == 1)) return {0};
    std::vector<size_t> chosen = chosen_names(names, field);
    if (chosen.empty() && field.kind == Field::Kind::inputs) {
      // The items of a tuple are called "inputs.0" and so on, and those of a dict have their keys there.
      for (size_t i = 0; i < names.size(); ++i) {
        if (names[i].starts_with(field.name + '.')) chosen.push_back(i);
      }
      const auto key_of = [&](size_t i) { return names[i].substr(field.name.size() + 1); };
      const auto position_of = [&](size_t i) { return std::strtol(key_of(i).c_str(), nullptr, 10); };
      if (std::ranges::all_of(chosen, [&](size_t i) { return std::isdigit(static_cast<uint8_t>(key_of(i)[0])); })) {
        std::ranges::stable_sort(chosen, {}, position_of);
      } else {
        std::ranges::transform(chosen, std::back_inserter(source.keys), key_of);
      }
    }
    if (chosen.empty() && !field.is_optional) fail(no_such_name(names, field, "array"));
    return chosen;
  }

  FieldValues read(const Source& source, int64_t count) const {
    const Field::Kind kind = source.field.kind;
    std::vector<at::Tensor> parts;
    for (const Array& array : source.arrays) {
      FieldValues rows = array.read(first_, count);
      if (rows.labels && source.arrays.size() == 1 && (kind == Field::Kind::labels || kind == Field::Kind::classes))
        return rows;
      if (rows.labels) fail("it must hold numbers, got text");
      const at::Tensor& numbers = rows.values.toTensor();
      // libtorch has few operations for the wider unsigned integers.
      const at::ScalarType own =
          c10::isBarebonesUnsignedType(numbers.scalar_type()) ? at::kLong : numbers.scalar_type();
      parts.push_back(numbers.to(source.field.dtype.value_or(own)));
    }
    if (parts.empty()) return {};
    if (!source.keys.empty()) {
      c10::Dict<std::string, at::Tensor> dict;
      for (size_t i = 0; i < parts.size(); ++i) dict.insert(source.keys[i], parts[i]);
      return {dict};
    }
    if (parts.size() > 1 && kind == Field::Kind::inputs)
      return {c10::ivalue::Tuple::create(std::vector<c10::IValue>(parts.begin(), parts.end()))};

    const at::Tensor values = parts.size() == 1 ? parts[0] : at::stack(parts, 1);
    if (kind != Field::Kind::labels) return {values};
    if (!c10::isIntegralType(values.scalar_type(), /*includeBool=*/true) || values.numel() != count)
      fail(source.field.option, " needs an integer or a text for each sample, got ", values.scalar_type(),
           " values of the shape ", at::IntArrayRef(source.arrays[0].shape));
    return integers_as_labels(values.flatten());
  }

  std::vector<Source> sources_;
  std::optional<int64_t> rows_;
  int64_t rows_per_piece_ = 1;
  int64_t first_ = 0;
};

}  // namespace

int64_t bytes_of(at::IntArrayRef shape, int64_t element_bytes) {
  at::detail::check_size_nonnegative(shape);
  return static_cast<int64_t>(at::detail::computeStorageNbytesContiguous(shape, element_bytes));
}

Array mapped_array(std::shared_ptr<const MappedFile> file, const at::Tensor& view) {
  const auto read = [file = std::move(file), view](int64_t first, int64_t count) -> FieldValues {
    const at::Tensor rows = view.narrow(0, first, count);
    const at::Tensor copy = rows.clone(at::MemoryFormat::Contiguous);
    file->release({static_cast<const char*>(rows.const_data_ptr()),
                   at::detail::computeStorageNbytes(rows.sizes(), rows.strides(), rows.element_size())});
    return {copy};
  };
  return {view.sizes().vec(), view.element_size(), read};
}

std::unique_ptr<Table> open_arrays(const Arrays& arrays, const std::vector<Field>& fields) {
  if (arrays.names.empty()) fail("it must hold an array, got none");
  return std::make_unique<ArrayTable>(arrays, fields);
}

}  // namespace syncless::command
