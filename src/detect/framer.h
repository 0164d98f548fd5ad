#pragma once

#include <optional>

#include "image/equalize.h"
#include "image/letterbox.h"
#include "model/model.h"

namespace pomona {

// Makes a photo into what a model's network takes.
class Framer {
 public:
  // `long_side` is by default the model's.
  Framer(const Model& model, std::optional<int> long_side)
      : long_side_(long_side.value_or(model.input_size)),
        multiple_(model.graph.Stride()),
        equalize_(model.equalize) {}

  // Photos need not be decoded any larger.
  int DecodeSide() const { return long_side_; }

  Letterbox Whole(const Photo& photo) const { return At(photo, long_side_); }
  Letterbox At(const Photo& photo, int long_side) const {
    Letterbox letterbox =
        MakeLetterbox(equalize_ ? Equalized(ResizeLongSide(photo.pixels, long_side)) : photo.pixels,
                      long_side, multiple_);
    letterbox.photo_size = photo.size;
    return letterbox;
  }

 private:
  int long_side_;
  int multiple_;
  bool equalize_;
};

}  // namespace pomona
