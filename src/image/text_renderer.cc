#include "image/text_renderer.h"

#include <fontconfig/fontconfig.h>
#include <ft2build.h>
#include <utf8.h>
#include FT_FREETYPE_H

#include <opencv2/core.hpp>
#include <vector>

#include "core/error.h"

namespace pomona {
namespace {

using Pattern = std::unique_ptr<FcPattern, decltype(&FcPatternDestroy)>;
using Face = std::unique_ptr<FT_FaceRec, decltype(&FT_Done_Face)>;

Face OpenFontCovering(FT_Library library, char32_t letter) {
  const std::string query = fmt::format("sans:scalable=true:charset={:x}", uint32_t{letter});
  const Pattern wanted(FcNameParse(reinterpret_cast<const FcChar8*>(query.c_str())),
                       FcPatternDestroy);
  FcConfigSubstitute(nullptr, wanted.get(), FcMatchPattern);
  FcDefaultSubstitute(wanted.get());
  FcResult result{};
  const Pattern match(FcFontMatch(nullptr, wanted.get(), &result), FcPatternDestroy);
  FcChar8* file = nullptr;
  int index = 0;
  FT_Face face = nullptr;
  if (!match || FcPatternGetString(match.get(), FC_FILE, 0, &file) != FcResultMatch ||
      FcPatternGetInteger(match.get(), FC_INDEX, 0, &index) != FcResultMatch ||
      FT_New_Face(library, reinterpret_cast<const char*>(file), index, &face) != 0) {
    throw Error("no font for captions; install one, such as the package fonts-dejavu-core");
  }
  return {face, FT_Done_Face};
}

}  // namespace

TextRenderer::TextRenderer() {
  FT_Library library = nullptr;
  if (FT_Init_FreeType(&library) != 0) throw Error("cannot start FreeType");
  library_.reset(library, FT_Done_FreeType);
}

const TextRenderer::Glyph& TextRenderer::FindGlyph(char32_t letter, int size) {
  if (const auto known = glyphs_.find({letter, size}); known != glyphs_.end()) return known->second;
  const Face face = OpenFontCovering(library_.get(), letter);
  Glyph& glyph = glyphs_[{letter, size}];
  FT_Set_Pixel_Sizes(face.get(), 0, size);
  if (FT_Load_Char(face.get(), letter, FT_LOAD_RENDER | FT_LOAD_NO_BITMAP) != 0) return glyph;
  const FT_GlyphSlotRec& slot = *face->glyph;
  glyph.corner = {slot.bitmap_left, -slot.bitmap_top};
  glyph.advance = static_cast<int>(slot.advance.x / 64);
  if (slot.bitmap.buffer != nullptr) {
    glyph.coverage =
        cv::Mat1b(static_cast<int>(slot.bitmap.rows), static_cast<int>(slot.bitmap.width),
                  slot.bitmap.buffer, slot.bitmap.pitch)
            .clone();
  }
  return glyph;
}

cv::Mat1b TextRenderer::Render(std::string_view text, int size) {
  const std::scoped_lock lock(mutex_);
  const std::u32string letters =
      utf8::utf8to32(utf8::replace_invalid(std::string(text)));  // a file name is any bytes
  const int margin = size / 4;
  int width = 2 * margin;
  for (const char32_t letter : letters) width += FindGlyph(letter, size).advance;

  cv::Mat1b line = cv::Mat1b::zeros(size + margin, width);
  cv::Point pen(margin, size);
  for (const char32_t letter : letters) {
    const Glyph& glyph = FindGlyph(letter, size);
    const cv::Rect place(pen + glyph.corner, glyph.coverage.size());
    const cv::Rect visible = place & cv::Rect({}, line.size());
    if (!visible.empty()) line(visible) += glyph.coverage(visible - place.tl());
    pen.x += glyph.advance;
  }
  return line;
}

}  // namespace pomona
