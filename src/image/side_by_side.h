#pragma once

#include <span>
#include <string>

#include "image/image.h"
#include "image/text_renderer.h"

namespace pomona {

struct Panel {
  Image picture;
  std::string caption;
};

// Pictures of one size in rows of up to three, on white, each above its caption.
Image SideBySide(std::span<const Panel> panels, TextRenderer& text);

}  // namespace pomona
