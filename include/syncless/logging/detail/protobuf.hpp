// Encodes the protocol buffers and the records of TensorBoard's files. libtorch exports code for neither.
#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "syncless/config.hpp"

namespace syncless::detail {

static_assert(std::endian::native == std::endian::little, "TensorBoard's files are little-endian");

template <class T>
std::string_view raw_bytes(const T* values, size_t count = 1) {
  return {reinterpret_cast<const char*>(values), count * sizeof(T)};
}

/// Builds a message. Each call appends the field with that number.
class Message {
 public:
  Message& integer(int field, uint64_t value) { return key(field, kVarint).varint(value); }
  Message& float32(int field, float value) { return key(field, kFixed32).raw(raw_bytes(&value)); }
  Message& float64(int field, double value) { return key(field, kFixed64).raw(raw_bytes(&value)); }
  /// It takes a string, or the bytes of packed numbers.
  Message& bytes(int field, std::string_view value) { return key(field, kWithLength).varint(value.size()).raw(value); }
  Message& message(int field, const Message& value) { return bytes(field, value.encoded_); }

  const std::string& encoded() const { return encoded_; }

 private:
  enum WireType : uint8_t { kVarint = 0, kFixed64 = 1, kWithLength = 2, kFixed32 = 5 };

  Message& key(int field, WireType type) { return varint(field * 8 + type); }

  Message& varint(uint64_t value) {
    for (; value >= 0x80; value >>= 7U) encoded_ += static_cast<char>(value | 0x80U);
    encoded_ += static_cast<char>(value);
    return *this;
  }

  Message& raw(std::string_view value) {
    encoded_ += value;
    return *this;
  }

  std::string encoded_;
};

/// Returns the CRC-32C of the bytes, rotated and offset as TensorFlow's records store it.
inline uint32_t masked_crc(std::string_view bytes) {
  static constexpr auto kOfByte = [] {
    std::array<uint32_t, 256> table{};
    for (uint32_t byte = 0; byte < table.size(); ++byte) {
      table[byte] = byte;
      for (int bit = 0; bit < 8; ++bit) table[byte] = (table[byte] >> 1U) ^ (table[byte] % 2 * 0x82f63b78U);
    }
    return table;
  }();
  uint32_t crc = UINT32_MAX;
  for (const char byte : bytes) crc = (crc >> 8U) ^ kOfByte[static_cast<uint8_t>(crc ^ byte)];
  return std::rotr(~crc, 15) + 0xa282ead8U;
}

/// Returns the length of the message and then the message, each followed by its checksum.
inline std::string record_of(const Message& message) {
  const uint64_t length = message.encoded().size();
  std::string record;
  for (const std::string_view part : {raw_bytes(&length), std::string_view(message.encoded())}) {
    const uint32_t crc = masked_crc(part);
    (record += part) += raw_bytes(&crc);
  }
  return record;
}

}  // namespace syncless::detail
