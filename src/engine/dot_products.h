#pragma once

#if defined(__x86_64__)
#include <cpuid.h>
#elif defined(__aarch64__)
#include <sys/auxv.h>
#endif

namespace pomona {

// The CPU's instructions for dot products of bytes, which Highway 1.0 does not report.
struct DotProducts {
  bool avx512_vnni = false;
  bool avx_vnni = false;
  bool neon_dot = false;
};

inline DotProducts FindDotProducts() {
#if defined(__x86_64__)
  struct Registers {
    unsigned a = 0, b = 0, c = 0, d = 0;
  };
  const auto features = [](unsigned subleaf) {
    Registers in;
    __get_cpuid_count(7, subleaf, &in.a, &in.b, &in.c, &in.d);
    return in;
  };
  return {.avx512_vnni = (features(0).c & bit_AVX512VNNI) != 0,
          .avx_vnni = features(0).a >= 1 && (features(1).a & bit_AVXVNNI) != 0};
#elif defined(__aarch64__)
  return {.neon_dot = (getauxval(AT_HWCAP) & HWCAP_ASIMDDP) != 0};
#else
  return {};
#endif
}

}  // namespace pomona
