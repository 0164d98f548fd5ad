#include "engine/chains.h"

#include <algorithm>

#include "core/arithmetic.h"

namespace pomona {

int RunLayout::ChainWords(int limit) const { return DivideUp(words, DivideUp(words, limit)); }

bool FitsChains(std::span<const int8_t> weights, const RunLayout& layout, int chain_words) {
  const int8_t* weight = weights.data();
  for (int run = 0; run < layout.count; ++run) {
    for (int first = 0; first < layout.words; first += chain_words) {
      std::array<int, 4> positive{};  // by place in the word
      std::array<int, 4> negative{};
      for (int word = first; word < std::min(first + chain_words, layout.words);
           ++word, weight += 4) {
        for (int place = 0; place < 4; ++place) {
          positive[place] += std::max<int>(weight[place], 0);
          negative[place] += std::max(-weight[place], 0);
        }
      }
      if (std::max({positive[0] + positive[1], positive[2] + positive[3], negative[0] + negative[1],
                    negative[2] + negative[3]}) > kChainBudget)
        return false;
    }
  }
  return true;
}

}  // namespace pomona
