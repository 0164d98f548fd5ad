#include "dataset/annotation.h"

#include <fmt/ranges.h>

#include <cmath>
#include <set>

#include "core/error.h"
#include "core/text.h"
#include "image/image_file.h"
#include "image/orientation.h"

namespace pomona {
namespace {

// Overhang that comes from rounding to a few decimals is clipped but not worth a warning.
constexpr float kRoundingNoise = 1e-4F;

// From a file's coordinates to fractions of the upright photo.
struct Frame {
  cv::Size2f size{1, 1};
  int orientation = 1;
};

// As far as rounding a resized photo's sides lets one tell.
bool HaveOneShape(cv::Size a, cv::Size b) {
  return std::abs(a.aspectRatio() / b.aspectRatio() - 1) < 0.01;
}

std::optional<Frame> FrameOf(Annotation& annotation, const fs::path& path, LabelFrame chosen) {
  const bool in_pixels = annotation.format != LabelFormat::kYolo;
  if (!in_pixels && chosen != LabelFrame::kStored) return Frame{};
  Photo photo;
  try {
    photo = ReadPhoto(path, kHeaderOnly);
  } catch (const Error&) {
    return {};  // whoever decodes the photo reports it, and leaves it out
  }
  const int orientation = chosen == LabelFrame::kStored ? photo.orientation : 1;
  if (!in_pixels) return Frame{.orientation = orientation};

  const cv::Size shown = UprightSize(photo.size, orientation);
  const cv::Size given = annotation.size;
  const bool sides_swapped =
      given == cv::Size(shown.height, shown.width) && SwapsSides(photo.orientation);
  if (given.empty() || given == shown || (sides_swapped && chosen != LabelFrame::kChecked)) {
    return Frame{shown, orientation};
  }
  const std::string sizes =
      fmt::format("the labels are for {}x{} pixels, but {} is {}x{}", given.width, given.height,
                  path.filename().string(), shown.width, shown.height);
  if (HaveOneShape(given, shown)) {
    annotation.Report(Fault::kResized, annotation.line, sizes);
    return Frame{given, orientation};
  }
  annotation.Report(
      Fault::kWrongSize, annotation.line,
      sizes + (sides_swapped ? " once its EXIF tag has turned it upright; say which the boxes are "
                               "for with `pomona convert --frame stored` or `--frame upright`"
                             : ""));
  return {};
}

int ClassOf(const WrittenBox& written, std::span<const std::string> names) {
  if (written.class_name.empty()) {
    if (written.class_id < std::ssize(names)) return written.class_id;
    throw Error("class {} has no name: the dataset names {}, numbered from 0", written.class_id,
                Counted(std::ssize(names), "class", "classes"));
  }
  const auto found = std::ranges::find(names, written.class_name);
  if (found != names.end()) return static_cast<int>(found - names.begin());
  throw Error("class '{}' is not among the dataset's names: {}", written.class_name,
              fmt::join(names.first(std::min<size_t>(names.size(), 10)), ", "));
}

Box InFractions(const Box& box, const Frame& frame) {
  const auto [width, height] = frame.size;
  const Box shares{box.x1 / width, box.y1 / height, box.x2 / width, box.y2 / height};
  if (frame.size != Frame{}.size) {
    if (box.Area() > 0 && std::max(box.x2, box.y2) <= 1) {
      throw Error("the box lies within one pixel; are these fractions? This format takes pixels");
    }
    if (shares !=
        shares.ClippedTo({-kMaxOverhang, -kMaxOverhang, 1 + kMaxOverhang, 1 + kMaxOverhang})) {
      throw Error("the box reaches from ({}, {}) to ({}, {}), far outside the photo's {}x{} pixels",
                  box.x1, box.y1, box.x2, box.y2, width, height);
    }
  }
  return TurnUpright(shares, frame.orientation);
}

}  // namespace

std::vector<Label> ResolveLabels(Annotation& annotation, const fs::path& photo,
                                 std::span<const std::string> class_names, LabelFrame frame) {
  const std::optional<Frame> settled = FrameOf(annotation, photo, frame);
  if (!settled) return {};
  std::vector<Label> labels;
  std::set<Label> seen;
  for (const WrittenBox& written : annotation.boxes) {
    try {
      const Box whole = InFractions(written.box, *settled);
      const Label label{whole.ClippedTo({0, 0, 1, 1}), ClassOf(written, class_names)};
      if (label.box.Area() <= 0) {
        annotation.Report(Fault::kEmptyBox, written.line, "the box has no area inside the photo");
      } else if (!seen.insert(label).second) {
        annotation.Report(Fault::kRepeatedBox, written.line, "the same box was given before");
      } else {
        if (std::max(whole.Width() - label.box.Width(), whole.Height() - label.box.Height()) >
            kRoundingNoise) {
          annotation.Report(Fault::kClipped, written.line, "the box reaches past the photo's edge");
        }
        labels.push_back(label);
      }
    } catch (const Error& error) {
      annotation.Report(Fault::kBadLabel, written.line, error.what());
    }
  }
  return labels;
}

}  // namespace pomona
