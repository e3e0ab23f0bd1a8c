// The CRC-32 of a zip record. libtorch writes it but never checks it.
#pragma once

#include <array>
#include <cstdint>
#include <cstring>

#if defined(__x86_64__)
#include <wmmintrin.h>
#endif

namespace torchbook::checkpoint {

/// Eight bytes a step: tables[k][b] is the remainder of byte b followed by k zero bytes.
inline uint32_t crc_by_table(uint32_t remainder, const char* data, size_t size) {
  static const auto tables = [] {
    std::array<std::array<uint32_t, 256>, 8> made{};
    for (uint32_t byte = 0; byte < 256; ++byte) {
      uint32_t value = byte;
      for (auto& table : made) {
        for (int bit = 0; bit < 8; ++bit) value = (value >> 1) ^ (value & 1 ? 0xEDB88320 : 0);
        table[byte] = value;
      }
    }
    return made;
  }();
  for (; size >= 8; data += 8, size -= 8) {
    uint64_t word;
    std::memcpy(&word, data, 8);
    word ^= remainder;
    remainder = 0;
    for (int k = 0; k < 8; ++k) remainder ^= tables[7 - k][(word >> (8 * k)) & 0xFF];
  }
  for (; size > 0; ++data, --size) {
    remainder = (remainder >> 8) ^ tables[0][(remainder ^ static_cast<uint8_t>(*data)) & 0xFF];
  }
  return remainder;
}

#if defined(__x86_64__)
/// Folds `blocks` runs of 64 bytes into one run that has the same remainder. With tables alone,
/// checking a file would take about as long as reading it.
__attribute__((target("pclmul"))) inline uint32_t crc_by_folding(uint32_t remainder,
                                                                 const char* data, size_t blocks) {
  // x^(512-32) and x^(512+32) modulo the CRC's polynomial, bit-reflected.
  const __m128i shift = _mm_set_epi64x(0x1C6E41596, 0x154442BD4);
  __m128i lanes[4];
  std::memcpy(lanes, data, 64);
  lanes[0] ^= _mm_cvtsi32_si128(static_cast<int>(remainder));
  while (--blocks > 0) {
    data += 64;
#pragma GCC unroll 4
    for (int i = 0; i < 4; ++i) {
      __m128i next;
      std::memcpy(&next, data + 16 * i, 16);
      lanes[i] = _mm_clmulepi64_si128(lanes[i], shift, 0x00) ^
                 _mm_clmulepi64_si128(lanes[i], shift, 0x11) ^ next;
    }
  }
  return crc_by_table(0, reinterpret_cast<const char*>(lanes), 64);
}
#endif

/// Continues `crc`, which starts at 0, over more bytes.
inline uint32_t extend_crc(uint32_t crc, const char* data, size_t size) {
  uint32_t remainder = ~crc;
#if defined(__x86_64__)
  if (size >= 128 && __builtin_cpu_supports("pclmul")) {
    remainder = crc_by_folding(remainder, data, size / 64);
    data += size - size % 64;
    size %= 64;
  }
#endif
  return ~crc_by_table(remainder, data, size);
}

}  // namespace torchbook::checkpoint
