// The CRC-32 of a zip record. libtorch writes it but never checks it.
#pragma once

#include <stdint.h>
#include <sys/param.h>

#include <cstddef>
#include <cstring>

#if defined(__x86_64__)
#include <wmmintrin.h>
#endif

namespace torchbook::checkpoint {

// libtorch ships its CRC-32 as a header that defines global functions, and does not export them.
namespace {
namespace library {
#include <caffe2/serialize/crc_alt.h>
}
}  // namespace

#if defined(__x86_64__)
/// Folds `blocks` runs of 64 bytes into one run that has the same remainder. With the library's
/// tables alone, checking a file takes about as long as reading it.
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
  return ~library::crc32_fast(lanes, 64, ~0u);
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
  return library::crc32_fast(data, size, ~remainder);
}

}  // namespace torchbook::checkpoint
