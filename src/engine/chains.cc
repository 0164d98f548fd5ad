#include "engine/chains.h"

#include <algorithm>
#include <stdexcept>

#include "core/arithmetic.h"

namespace pomona {

namespace {

bool FitsBudget(std::span<const int8_t> chain) {
  std::array<int, 4> positive{};  // by place in the word
  std::array<int, 4> negative{};
  for (size_t word = 0; word < chain.size(); word += 4) {
    for (size_t place = 0; place < 4; ++place) {
      positive[place] += std::max<int>(chain[word + place], 0);
      negative[place] += std::max(-chain[word + place], 0);
    }
  }
  return std::max({positive[0] + positive[1], positive[2] + positive[3], negative[0] + negative[1],
                   negative[2] + negative[3]}) <= kChainBudget;
}

bool AllFit(std::span<const int8_t> weights, size_t run_bytes, size_t chain_bytes) {
  for (size_t run = 0; run < weights.size(); run += run_bytes) {
    for (size_t first = 0; first < run_bytes; first += chain_bytes) {
      if (!FitsBudget(weights.subspan(run + first, std::min(chain_bytes, run_bytes - first))))
        return false;
    }
  }
  return true;
}

}  // namespace

int RunLayout::ChainWords(int limit) const { return DivideUp(words, DivideUp(words, limit)); }

int LongestSafeChain(std::span<const int8_t> weights, const RunLayout& layout) {
  for (const int limit : kChainLimits) {
    const int words = layout.ChainWords(limit);
    if (AllFit(weights, size_t{4} * layout.words, size_t{4} * words)) return words;
  }
  throw std::logic_error("a weight is beyond kMaxWholeWeight");
}

}  // namespace pomona
