#include "dataset/yolo_labels.h"

#include <charconv>
#include <cmath>
#include <set>

#include "core/error.h"
#include "core/text.h"

namespace pomona {
namespace {

// Labelling tools let a box overhang the edge a little. Values this far out mean other units.
constexpr float kMaxOverhang = 0.5F;
// Overhang that comes from rounding to a few decimals is clipped but not worth a warning.
constexpr float kRoundingNoise = 1e-4F;

float ParseNumber(std::string_view word) {
  if (word.find(',') != std::string_view::npos) {
    throw Error("'{}' has a comma; use points in numbers and spaces between them",
                word.substr(0, 40));
  }
  const std::string_view digits = word.substr(word.starts_with('+') ? 1 : 0);
  double number = 0;
  const auto [end, status] = std::from_chars(digits.begin(), digits.end(), number);
  if (status != std::errc() || end != digits.end() || !std::isfinite(static_cast<float>(number))) {
    throw Error("'{}' is not a finite number; a row is 'class cx cy w h'", word.substr(0, 40));
  }
  return static_cast<float>(number);
}

int ToClassId(float number, int class_count) {
  if (number != std::floor(number) || number < 0) {
    throw Error("class {} is not a whole number from 0; is the class column missing?", number);
  }
  if (number >= static_cast<float>(class_count)) {
    throw Error("class {} has no name: the dataset names {}, numbered from 0", number,
                Counted(class_count, "class", "classes"));
  }
  return static_cast<int>(number);
}

float Fraction(float value, std::string_view what, float lowest) {
  if (value > 1 + kMaxOverhang) throw Error("{} {} is above 1; are these pixels?", what, value);
  if (value < lowest) throw Error("{} {} is below 0", what, value);
  return value;
}

float Position(float value, std::string_view what) { return Fraction(value, what, -kMaxOverhang); }

Box ToBox(std::span<const float> values) {
  if (values.size() == 4) {
    const float width = Fraction(values[2], "width", 0);
    const float height = Fraction(values[3], "height", 0);
    return Box::FromCentre(Position(values[0], "x"), Position(values[1], "y"), width, height);
  }
  Box box{values[0], values[1], values[0], values[1]};
  for (size_t index = 0; index < values.size(); index += 2) {
    const float x = Position(values[index], "polygon x");
    const float y = Position(values[index + 1], "polygon y");
    box = {std::min(box.x1, x), std::min(box.y1, y), std::max(box.x2, x), std::max(box.y2, y)};
  }
  return box;
}

Label ParseRow(std::span<const std::string_view> words, int class_count) {
  std::vector<float> numbers;
  for (const std::string_view word : words) numbers.push_back(ParseNumber(word));
  if (numbers.size() < 5) {
    throw Error("{} where a row needs 5: class cx cy w h", Counted(std::ssize(numbers), "value"));
  }
  if (numbers.size() % 2 == 0) {  // coordinates come in pairs, so the odd one out is a score
    if (numbers.back() < 0 || numbers.back() > 1) {
      throw Error("the extra value {} is not a score from 0 to 1", numbers.back());
    }
    numbers.pop_back();
  }
  const int class_id = ToClassId(numbers[0], class_count);
  return {ToBox(std::span(numbers).subspan(1)), class_id};
}

}  // namespace

ParsedLabels ParseYoloLabels(std::string_view text, int class_count, LabelRepairs& repairs) {
  ParsedLabels parsed;
  std::set<Label> seen;
  int line = 0;
  for (const std::string_view row : SplitLines(text)) {
    ++line;
    const std::vector<std::string_view> words = SplitWords(row, " \t");
    if (words.empty()) continue;
    try {
      const Label written = ParseRow(words, class_count);
      const Label label{written.box.ClippedTo({0, 0, 1, 1}), written.class_id};
      if (label.box.Area() <= 0) {
        ++repairs.empty;
      } else if (!seen.insert(label).second) {
        ++repairs.repeated;
      } else {
        if (written.box.Width() - label.box.Width() > kRoundingNoise ||
            written.box.Height() - label.box.Height() > kRoundingNoise) {
          ++repairs.clipped;
        }
        parsed.labels.push_back(label);
      }
    } catch (const Error& error) {
      parsed.faults.push_back({line, error.what()});
    }
  }
  return parsed;
}

std::string FormatYoloLabels(std::span<const Fruit> fruits, int width, int height,
                             bool with_scores) {
  std::string text;
  for (const Fruit& fruit : fruits) {
    const Box box = fruit.box.Scaled(1 / static_cast<float>(width), 1 / static_cast<float>(height));
    text += fmt::format("{} {:.6f} {:.6f} {:.6f} {:.6f}", fruit.class_id, box.CentreX(),
                        box.CentreY(), box.Width(), box.Height());
    text += with_scores ? fmt::format(" {:.6f}\n", fruit.score) : "\n";
  }
  return text;
}

}  // namespace pomona
