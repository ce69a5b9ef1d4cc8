// Lists the arrays of a .safetensors file, which has the size of its JSON header, that header, and then the data.
#include <ATen/ops/from_blob.h>

#include <map>
#include <nlohmann/json.hpp>

#include "command/data/arrays.hpp"

namespace syncless::command {
namespace {

Array safetensors_array(const std::shared_ptr<const MappedFile>& file, std::string_view data,
                        const nlohmann::json& entry) {
  static const std::map<std::string, at::ScalarType> dtypes{
      {"BOOL", at::kBool}, {"I8", at::kChar},       {"I16", at::kShort},  {"I32", at::kInt},    {"I64", at::kLong},
      {"U8", at::kByte},   {"U16", at::kUInt16},    {"U32", at::kUInt32}, {"U64", at::kUInt64}, {"F16", at::kHalf},
      {"F32", at::kFloat}, {"BF16", at::kBFloat16}, {"F64", at::kDouble}};
  const auto name = entry.at("dtype").get<std::string>();
  const auto dtype = dtypes.find(name);
  if (dtype == dtypes.end()) fail("it must hold integers, or floats of at least 16 bits, got ", excerpt(name));
  const auto shape = entry.at("shape").get<std::vector<int64_t>>();
  const auto [start, end] = entry.at("data_offsets").get<std::array<size_t, 2>>();
  const auto needed = static_cast<size_t>(bytes_of(shape, static_cast<int64_t>(c10::elementSize(dtype->second))));
  const size_t present = start <= std::min(end, data.size()) ? std::min(end, data.size()) - start : 0;
  if (present != needed) fail("the shape ", at::IntArrayRef(shape), " needs ", needed, " bytes, got ", present);
  return mapped_array(file, at::from_blob(const_cast<char*>(data.substr(start).data()), shape, dtype->second));
}

}  // namespace

Arrays list_safetensors(const std::filesystem::path& path) {
  const auto file = std::make_shared<const MappedFile>(path);
  std::string_view rest = file->bytes();
  uint64_t length = 0;
  rest.remove_prefix(rest.copy(reinterpret_cast<char*>(&length), sizeof length));
  if (length > rest.size() || !rest.starts_with('{')) fail("it must start with a whole safetensors header");
  const auto header = std::make_shared<nlohmann::json>(
      explaining("its header must be JSON: ", [&] { return nlohmann::json::parse(rest.substr(0, length)); }));
  header->erase("__metadata__");
  std::vector<std::string> names;
  for (const auto& entry : header->items()) names.push_back(entry.key());
  // The arrays have no order of their own, and a pattern should give p2 before p10.
  std::ranges::sort(names, [](const auto& a, const auto& b) { return strverscmp(a.c_str(), b.c_str()) < 0; });
  return {names, [=](size_t index) { return safetensors_array(file, rest.substr(length), header->at(names[index])); }};
}

}  // namespace syncless::command
