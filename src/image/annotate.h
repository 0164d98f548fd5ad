#pragma once

#include <span>
#include <string>

#include "image/image.h"
#include "image/text_renderer.h"
#include "pomona/box.h"

namespace pomona {

// Draws each fruit's box, and a caption with its score and, if there are several classes, its name.
void Annotate(Image& photo, std::span<const Fruit> fruits, std::span<const std::string> class_names,
              TextRenderer& text);

// Draws one box, with a caption of `note` and, if there are several classes, its name.
void DrawBox(Image& photo, const Label& label, const std::string& note,
             std::span<const std::string> class_names, TextRenderer& text);

// Draws each label's box, and its name if there are several classes.
void Annotate(Image& photo, std::span<const Label> labels, std::span<const std::string> class_names,
              TextRenderer& text);

}  // namespace pomona
