#include "command/data/dataset.hpp"

#include <ATen/ops/bucketize.h>
#include <ATen/ops/cat.h>
#include <ATen/ops/tensor.h>
#include <ATen/ops/zeros.h>

#include "command/errors.hpp"
#include "syncless/detail/text/characters.hpp"
#include "syncless/eval/evaluate.hpp"
#include "syncless/registry/detail/parse.hpp"

namespace syncless::command {
namespace {

constexpr int64_t kMissingLabel = std::numeric_limits<int64_t>::min();
constexpr int64_t kPlacesPerFile = int64_t{1} << 44;  // A place holds the number of its file, and then its line.

template <class Change>
Piece changed(const Piece& piece, const Change& change) {
  return {with_each_tensor(piece.fields, change), with_each_tensor(piece.places, change)};
}

/// Removes the first samples from a piece, and returns them.
Piece take_samples(Piece& piece, int64_t count) {
  const Piece first = changed(piece, [&](const at::Tensor& tensor) { return tensor.slice(0, 0, count); });
  piece = changed(piece, [&](const at::Tensor& tensor) { return tensor.slice(0, count); });
  return first;
}

Piece concatenated(const std::vector<Piece>& pieces) {
  std::vector<detail::TensorGroup> groups;
  for (const Piece& piece : pieces) {
    groups.push_back(detail::group_of(std::tie(piece.fields, piece.places)));
    if (groups.back().names != groups[0].names) fail("all files must have the same arrays, in the same order");
  }
  size_t next = 0;
  return changed(pieces[0], [&](const at::Tensor& /*tensor*/) {
    std::vector<at::Tensor> parts(groups.size());
    std::ranges::transform(groups, parts.begin(), [&](const auto& group) { return group.tensors[next]; });
    ++next;
    return at::cat(parts);
  });
}

Piece without_missing(const Piece& piece) {
  const at::Tensor has_gap = at::zeros({piece.size()}, at::kBool);
  for (const at::Tensor& tensor : detail::group_of(piece.fields).tensors) {
    if (!tensor.is_floating_point() && tensor.scalar_type() != at::kLong) continue;
    const at::Tensor gaps = tensor.is_floating_point() ? tensor.isnan() : tensor.eq(kMissingLabel);
    has_gap.logical_or_(gaps.unsqueeze(-1).flatten(1).any(1));
  }
  const at::Tensor kept = has_gap.logical_not().nonzero().squeeze(1);
  return changed(piece, [&](const at::Tensor& tensor) { return tensor.index_select(0, kept); });
}

bool is_utf8(std::string_view text) {
  std::string repaired;
  detail::for_each_character(text, [&](char32_t /*code*/, std::string_view bytes) { repaired += bytes; });
  return repaired == text;
}

/// Returns the file that the name of a field starts with, if any, and leaves the field the rest of its name.
std::optional<std::string> take_file_name(Field& field) {
  std::string given = field.name;
  if (has_known_format(given)) {
    field.name = field.option.substr(2);
    field.takes_any_name = true;
    return given;
  }
  for (size_t colon = given.find(':'); colon != std::string::npos; colon = given.find(':', colon + 1)) {
    if (!has_known_format(given.substr(0, colon))) continue;
    field.name = given.substr(colon + 1);
    return given.substr(0, colon);
  }
  return std::nullopt;
}

}  // namespace

Dataset::Dataset(const std::vector<std::string>& files, std::vector<Field> fields, ReadOptions options)
    : fields_(std::move(fields)), options_(std::move(options)), labels_(fields_.size()) {
  for (const std::string& name : options_.classes) {
    if (classes_.find(name)) fail("--classes: each must be named once, got ", excerpt(name), " twice");
    classes_.add(name);
  }
  const auto integers = detail::Spelling<std::vector<int64_t>>::parse('[' + c10::Join(",", options_.classes) + ']');
  if (integers && !integers->empty()) {
    class_values_ = at::tensor(*integers).to(at::kDouble);
    options_.classes.clear();  // The files then give numbers, so that 1 and 1.0 are the same class.
  }
  for (size_t i = 0; i < fields_.size(); ++i) {
    const std::optional<std::string> own_file = take_file_name(fields_[i]);
    const std::vector<std::string> paths = own_file ? std::vector{*own_file} : files;
    const auto source = std::ranges::find(sources_, paths, &Source::paths);
    if (source != sources_.end()) {
      source->fields.push_back(i);
    } else if (!fields_[i].is_optional) {
      if (paths.empty())
        fail("name a file with ", excerpt(fields_[i].name), " in it, or pass ", fields_[i].option, " FILE");
      sources_.push_back({paths, {i}});
    }
  }
  if (!files.empty() && std::ranges::count(sources_, files, &Source::paths) == 0)
    fail(files[0], ": nothing would be read from it, because each input names another file");
}

std::string Dataset::paths() const {
  std::vector<std::string> first_paths;
  first_paths.reserve(sources_.size());
  for (const Source& source : sources_)
    first_paths.push_back(source.paths[0] + (source.paths.size() > 1 ? " ..." : ""));
  return c10::Join(", ", first_paths);
}

std::string Dataset::where(const Piece& piece, size_t field, int64_t sample) const {
  for (size_t i = 0; i < sources_.size(); ++i) {
    const auto found = std::ranges::find(sources_[i].fields, field);
    if (found == sources_[i].fields.end()) continue;
    const auto place = piece.places[i][sample].item<int64_t>();
    const Origin& origin = sources_[i].origins[place / kPlacesPerFile];
    return origin.path + ": " + origin.where(found - sources_[i].fields.begin(), place % kPlacesPerFile);
  }
  return paths();
}

int64_t Dataset::number_of(const std::string& label, size_t field) {
  const bool is_class = fields_[field].kind == Field::Kind::classes;
  if (const std::optional<int64_t> known = (is_class ? classes_ : labels_[field]).find(label)) return *known;
  if (label.empty() || (is_class && is_missing(label))) {
    if (options_.skip_missing) return kMissingLabel;
    fail("expected a label, got ", excerpt(label), ". Pass --skip-missing to leave such rows out");
  }
  if (!is_utf8(label)) fail("expected UTF-8 text, got ", excerpt(label));
  if (is_class) fail("expected one of --classes, got ", excerpt(label));
  if (std::ssize(labels(field)) == fields_[field].most_labels)
    fail(fields_[field].option, " allows ", fields_[field].most_labels, " distinct values here, got more");
  return labels_[field].add(label);
}

/// Gives the labels of some rows the numbers that they have in the whole data set.
at::Tensor Dataset::numbered(const TableRows& rows, const Source& source, size_t index) {
  const at::Tensor& indices = rows.fields[index].values.toTensor();
  std::vector<int64_t> numbers;
  for (const std::string& label : rows.fields[index].labels->all()) {
    try {
      numbers.push_back(number_of(label, source.fields[index]));
    } catch (const std::runtime_error& error) {
      const at::Tensor places = rows.places.masked_select(indices.eq(std::ssize(numbers)));
      fail(source.table->origin.where(index, places[0].item<int64_t>()), ": ", error.what());
    }
  }
  return at::tensor(numbers).index_select(0, indices);
}

/// Returns the indices of the classes in a field of numbers, where the classes are named by integers. It returns scores
/// as they are. Predictions are scores if they have more dimensions than the target, or if their first piece has a
/// fraction or is not mostly classes.
at::Tensor Dataset::class_indices(const Piece& piece, size_t field) {
  const at::Tensor& given = piece.fields[field].toTensor();
  if (holds_scores_.contains(field) && holds_scores_[field]) return given;
  const at::Tensor values = given.to(at::kDouble);
  const auto [sorted, order] = class_values_.sort();
  const at::Tensor nearest = at::bucketize(values, sorted).clamp_max_(sorted.size(0) - 1);
  const at::Tensor is_missing = values.isnan();
  const at::Tensor others = sorted.take(nearest).eq(values).logical_or_(is_missing).logical_not_();
  const at::Tensor strays = values.masked_select(others);
  const auto are_scores = [&] {
    for (size_t i = 0; i < fields_.size(); ++i) {
      const bool is_target = fields_[i].kind == Field::Kind::classes && piece.fields[i].isTensor();
      if (is_target && given.squeeze(-1).dim() > std::max<int64_t>(1, piece.fields[i].toTensor().dim())) return true;
    }
    return 2 * strays.numel() > values.numel() || !strays.frac().eq(0).all().item<bool>();
  };
  if (!holds_scores_.contains(field)) holds_scores_[field] = fields_[field].may_be_scores && are_scores();
  if (holds_scores_[field]) return given;
  if (strays.numel() > 0)
    fail(where(piece, field, others.nonzero()[0][0].item<int64_t>()), ": expected one of --classes, got ",
         strays[0].item<double>());
  return values.where(is_missing, order.take(nearest));
}

/// Reads until the source has unread samples, and returns false if its last file has ended.
bool Dataset::refill(Source& source) {
  while (source.unread.size() == 0) {
    if (!source.table && source.origins.size() == source.paths.size()) return false;
    const size_t file = source.origins.size() - (source.table ? 1 : 0);
    explaining(source.paths[file] + ": ", [&] {
      if (!source.table) {
        std::vector<Field> fields(source.fields.size());
        std::ranges::transform(source.fields, fields.begin(), [&](size_t field) { return fields_[field]; });
        source.table = open_table(source.paths[file], fields, options_);
        source.origins.push_back(source.table->origin);
      }
      const std::optional<TableRows> rows = source.table->next();
      if (!rows) return source.table.reset();
      source.unread = {{}, {file == 0 ? rows->places : rows->places.add(static_cast<int64_t>(file) * kPlacesPerFile)}};
      for (size_t i = 0; i < rows->fields.size(); ++i) {
        source.unread.fields.push_back(rows->fields[i].labels ? numbered(*rows, source, i) : rows->fields[i].values);
        holds_text_[source.fields[i]] = static_cast<bool>(rows->fields[i].labels);
      }
    });
  }
  return true;
}

/// Returns as many samples as all sources have at hand.
std::optional<Piece> Dataset::read() {
  for (Source& source : sources_) refill(source);
  const auto [shortest, longest] =
      std::ranges::minmax_element(sources_, {}, [](const Source& source) { return source.unread.size(); });
  const int64_t count = shortest->unread.size();
  if (longest->unread.size() == 0) return std::nullopt;
  if (count == 0)
    fail(shortest->paths.back(), ": it must have as many samples as ", longest->paths.back(), ", got only ",
         rows_read_);
  rows_read_ += count;
  Piece piece{std::vector<c10::IValue>(fields_.size()), {}};
  for (Source& source : sources_) {
    const Piece part = take_samples(source.unread, count);
    for (size_t i = 0; i < source.fields.size(); ++i) piece.fields[source.fields[i]] = part.fields[i];
    piece.places.push_back(part.places[0]);
  }
  for (size_t i = 0; class_values_.defined() && i < fields_.size(); ++i) {
    if (fields_[i].kind == Field::Kind::classes && piece.fields[i].isTensor() && !holds_text_[i])
      piece.fields[i] = class_indices(piece, i);
  }
  return options_.skip_missing ? without_missing(piece) : piece;
}

std::optional<Piece> Dataset::next(std::optional<int64_t> size) {
  std::vector<Piece> parts;
  int64_t count = 0;
  while (count < size.value_or(1)) {
    if (unread_.size() == 0) {
      const std::optional<Piece> more = read();
      if (!more) break;
      unread_ = *more;
      continue;
    }
    parts.push_back(take_samples(unread_, size ? *size - count : unread_.size()));
    count += parts.back().size();
  }
  has_samples_ |= count > 0;
  if (!has_samples_)
    fail(paths(), ": there must be a sample, got none", rows_read_ > 0 ? " without a missing value" : "");
  if (parts.empty()) return std::nullopt;
  return parts.size() == 1 ? parts[0] : explaining(paths() + ": ", [&] { return concatenated(parts); });
}

}  // namespace syncless::command
