// The multiply-adds of each kind of number, which are all that differs between instruction sets.

// Highway's guard, which admits the file once for each instruction set.
#if defined(POMONA_SIMD_DOT) == defined(HWY_TARGET_TOGGLE)
#ifdef POMONA_SIMD_DOT
#undef POMONA_SIMD_DOT
#else
#define POMONA_SIMD_DOT
#endif

#include "engine/simd/activation-inl.h"

HWY_BEFORE_NAMESPACE();
namespace pomona::HWY_NAMESPACE {

using Integers = hn::RebindToSigned<Floats>;
using Words = hn::Vec<Integers>;

HWY_INLINE Words Bits(Vector x) { return hn::BitCast(Integers(), x); }

// A dot multiplies the numbers in each lane of `left` with those in the same lane of `right`.
//   Left(words)            prepares a left side
//   Start(left, right)     begins a Chain, and Add(chain, left, right) lengthens it
//   Widen(chain)           gives its sums in 32 bits
// A narrow dot keeps 16-bit sums, so its chains must end before they can overflow.
template <typename Dot>
struct WideDot {
  using Chain = Words;
  static constexpr bool kNarrow = false;
  static constexpr int kVectors = kPanelVectors;  // across a tile
  static constexpr int kOffset = 0;               // that Left takes from each byte

  static HWY_INLINE Words Left(Words left) { return left; }
  static HWY_INLINE Chain Start(Words left, Words right) {
    return Dot::Add(hn::Zero(Integers()), left, right);
  }
  static HWY_INLINE Words Widen(Chain chain) { return chain; }
  static HWY_INLINE Words Plus(Words a, Words b) { return a + b; }
  static HWY_INLINE Vector ToFloats(Words sums) { return hn::ConvertTo(Floats(), sums); }
};

struct FloatDot : WideDot<FloatDot> {
  using Chain = Vector;  // as Words, GCC would keep each sum twice, and run out of registers

  static HWY_INLINE Vector ToFloats(Words bits) { return hn::BitCast(Floats(), bits); }
  static HWY_INLINE Chain Start(Words left, Words right) {
    return ToFloats(left) * ToFloats(right);
  }
  static HWY_INLINE Chain Add(Chain sum, Words left, Words right) {
    return hn::MulAdd(ToFloats(left), ToFloats(right), sum);
  }
  static HWY_INLINE Words Widen(Chain chain) { return Bits(chain); }
  static HWY_INLINE Words Plus(Words a, Words b) { return Bits(ToFloats(a) + ToFloats(b)); }
};

#if HWY_TARGET == HWY_AVX2 || HWY_TARGET == HWY_AVX3

// These are assembly because compilers reorder the intrinsics and then run out of registers, and
// because VNNI is not among Highway's targets.
#if HWY_TARGET == HWY_AVX2
#define POMONA_VNNI "%{vex%} "
#define POMONA_REGISTER "x"
#else
#define POMONA_VNNI ""
#define POMONA_REGISTER "v"
#endif
// Both sides are registers. `left` is the instruction's first source, which is its unsigned one.
#define POMONA_STEP(text, sum, left, right)                                     \
  asm(text                                                                      \
      : [s] "+" POMONA_REGISTER((sum).raw), [t] "=&" POMONA_REGISTER(spare.raw) \
      : [l] POMONA_REGISTER((left).raw), [r] POMONA_REGISTER((right).raw))

#if HWY_TARGET == HWY_AVX2
HWY_INLINE Words PairsOfBytes(Words left, Words right) {
  return {_mm256_maddubs_epi16(left.raw, right.raw)};
}
HWY_INLINE Words PairsOfShorts(Words left, Words right) {
  return {_mm256_madd_epi16(left.raw, right.raw)};
}
#else
HWY_INLINE Words PairsOfBytes(Words left, Words right) {
  return {_mm512_maddubs_epi16(left.raw, right.raw)};
}
HWY_INLINE Words PairsOfShorts(Words left, Words right) {
  return {_mm512_madd_epi16(left.raw, right.raw)};
}
#endif

struct ByteDot : WideDot<ByteDot> {
  static constexpr bool kNarrow = true;

  static HWY_INLINE Chain Start(Words left, Words right) { return PairsOfBytes(left, right); }
  static HWY_INLINE Chain Add(Chain sum, Words left, Words right) {
    Words spare;
    POMONA_STEP("vpmaddubsw %[r], %[l], %[t]; vpaddw %[t], %[s], %[s]", sum, left, right);
    return sum;
  }
  static HWY_INLINE Words Widen(Chain chain) {
    return PairsOfShorts(chain, hn::Set(Integers(), 0x10001));
  }
};

struct ShortDot : WideDot<ShortDot> {
  static HWY_INLINE Chain Start(Words left, Words right) { return PairsOfShorts(left, right); }
  static HWY_INLINE Chain Add(Chain sum, Words left, Words right) {
    Words spare;
    POMONA_STEP("vpmaddwd %[r], %[l], %[t]; vpaddd %[t], %[s], %[s]", sum, left, right);
    return sum;
  }
};

struct FusedByteDot : WideDot<FusedByteDot> {
  static HWY_INLINE Chain Add(Chain sum, Words left, Words right) {
    Words spare;
    POMONA_STEP(POMONA_VNNI "vpdpbusd %[r], %[l], %[s]", sum, left, right);
    return sum;
  }
};

struct FusedShortDot : WideDot<FusedShortDot> {
  static HWY_INLINE Chain Add(Chain sum, Words left, Words right) {
    Words spare;
    POMONA_STEP(POMONA_VNNI "vpdpwssd %[r], %[l], %[s]", sum, left, right);
    return sum;
  }
};

#undef POMONA_STEP
#undef POMONA_REGISTER
#undef POMONA_VNNI

#elif HWY_TARGET == HWY_NEON

// NEON multiplies bytes of one signedness, so the left side has its top bits flipped.
template <typename Dot>
struct SignedLeft : WideDot<Dot> {
  static constexpr int kOffset = 128;

  static HWY_INLINE Words Left(Words left) {
    return hn::Xor(left, hn::Set(Integers(), ~0x7F7F7F7F));
  }
};

// A chain takes two registers, and keeps each of a word's four products apart.
struct ByteDot : SignedLeft<ByteDot> {
  using Chain = int16x8x2_t;
  static constexpr bool kNarrow = true;
  static constexpr int kVectors = kPanelVectors / 2;

  static HWY_INLINE Chain Start(Words left, Words right) {
    return Add({{vdupq_n_s16(0), vdupq_n_s16(0)}}, left, right);
  }
  static HWY_INLINE Chain Add(Chain sum, Words left, Words right) {
    const int8x16_t a = vreinterpretq_s8_s32(left.raw);
    const int8x16_t b = vreinterpretq_s8_s32(right.raw);
    return {
        {vmlal_s8(sum.val[0], vget_low_s8(a), vget_low_s8(b)), vmlal_high_s8(sum.val[1], a, b)}};
  }
  static HWY_INLINE Words Widen(Chain chain) {
    return Words(vpaddlq_s16(vpaddq_s16(chain.val[0], chain.val[1])));
  }
};

struct FusedByteDot : SignedLeft<FusedByteDot> {
  static HWY_INLINE Chain Add(Chain sum, Words left, Words right) {
    asm(".arch_extension dotprod\n sdot %0.4s, %1.16b, %2.16b"
        : "+w"(sum.raw)
        : "w"(left.raw), "w"(right.raw));
    return sum;
  }
};

struct ShortDot : WideDot<ShortDot> {
  static HWY_INLINE Chain Add(Chain sum, Words left, Words right) {
    const int16x8_t a = vreinterpretq_s16_s32(left.raw);
    const int16x8_t b = vreinterpretq_s16_s32(right.raw);
    return sum +
           Words(vpaddq_s32(vmull_s16(vget_low_s16(a), vget_low_s16(b)), vmull_high_s16(a, b)));
  }
};

using FusedShortDot = ShortDot;

#else

// The numbers of `kBits` in each word, one after another.
template <int kBits, bool kSignedLeft>
struct PlainDot : WideDot<PlainDot<kBits, kSignedLeft> > {
  static HWY_INLINE Words Add(Words sum, Words left, Words right) {
    for (int above = 0; above < 32; above += kBits) {
      Words a = hn::ShiftRight<32 - kBits>(hn::ShiftLeftSame(left, above));
      if (!kSignedLeft) a = hn::And(a, hn::Set(Integers(), (1 << kBits) - 1));
      sum = sum + a * hn::ShiftRight<32 - kBits>(hn::ShiftLeftSame(right, above));
    }
    return sum;
  }
};

using ByteDot = PlainDot<8, false>;
using ShortDot = PlainDot<16, true>;
using FusedByteDot = ByteDot;
using FusedShortDot = ShortDot;

#endif

// One byte for each lane, saturated.
HWY_INLINE void WriteBytes(Words values, uint8_t* to) {
#if HWY_TARGET == HWY_AVX3
  const __m128i bytes = _mm512_cvtusepi32_epi8(hn::Max(values, hn::Zero(Integers())).raw);
  _mm_storeu_si128(reinterpret_cast<__m128i*>(to), bytes);
#else
  const hn::Rebind<uint8_t, Floats> bytes;
  const Words clamped = hn::Clamp(values, hn::Zero(Integers()), hn::Set(Integers(), 255));
  hn::StoreU(hn::DemoteTo(bytes, clamped), bytes, to);
#endif
}

HWY_INLINE void WriteBytes(Words first, Words second, uint8_t* to) {
#if HWY_TARGET == HWY_AVX2
  const __m256i shorts = _mm256_packs_epi32(first.raw, second.raw);
  const __m256i bytes = _mm256_permutevar8x32_epi32(_mm256_packus_epi16(shorts, shorts),
                                                    _mm256_setr_epi32(0, 4, 1, 5, 0, 0, 0, 0));
  _mm_storeu_si128(reinterpret_cast<__m128i*>(to), _mm256_castsi256_si128(bytes));
#else
  WriteBytes(first, to);
  WriteBytes(second, to + kLanes);
#endif
}

}  // namespace pomona::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
