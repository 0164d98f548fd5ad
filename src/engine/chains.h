#pragma once

#include <array>
#include <cstdint>
#include <span>

namespace pomona {

// Without a dot-product instruction, bytes are multiplied fastest if the sums stay in 16 bits for a
// chain of several words. Each word has two halves, and a chain keeps a sum for each. No input can
// overflow one while its positive weights add up to at most this, and its negative ones too.
inline constexpr int kChainBudget = 128;

// The longest chains that the engine looks for, in words. One word always fits.
inline constexpr std::array kChainLimits{32, 16, 8, 4, 2, 1};

// A convolution's weights in the order of its product, (y, x, channel), are cut into runs of words,
// and each run into chains.
struct RunLayout {
  RunLayout(int channel_words, int kernel)
      : taps(channel_words < 16 ? kernel : 1),
        words(taps * channel_words),
        count(kernel * kernel / taps) {}

  // The even length of chains of at most `limit` words.
  int ChainWords(int limit) const;

  int taps;  // pixels of few channels would make tiny runs, so there a row of the kernel is one
  int words;
  int count;
};

// In words, for the weights of any number of output channels, one after another.
int LongestSafeChain(std::span<const int8_t> weights, const RunLayout& layout);

}  // namespace pomona
