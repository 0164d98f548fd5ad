#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <opencv2/core/mat.hpp>
#include <string_view>
#include <utility>

struct FT_LibraryRec_;

namespace pomona {

// Draws text in any script that an installed font covers. Safe from several threads.
class TextRenderer {
 public:
  TextRenderer();

  // Coverage from 0 to 255 of one line of UTF-8 text whose letters are about `size` pixels high.
  cv::Mat1b Render(std::string_view text, int size);

 private:
  struct Glyph {
    cv::Mat1b coverage;
    cv::Point corner;  // from the pen's place on the baseline
    int advance = 0;
  };

  const Glyph& FindGlyph(char32_t letter, int size);

  std::mutex mutex_;
  std::shared_ptr<FT_LibraryRec_> library_;
  std::map<std::pair<char32_t, int>, Glyph> glyphs_;
};

}  // namespace pomona
