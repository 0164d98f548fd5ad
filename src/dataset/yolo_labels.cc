#include <cmath>

#include "core/error.h"
#include "core/text.h"
#include "dataset/label_formats.h"

namespace pomona {
namespace {

int ToClassId(float number) {
  if (number != std::floor(number) || number < 0 || number > 1e6) {
    throw Error("class {} is not a whole number from 0; is the class column missing?", number);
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
    box = box.Including(Position(values[index], "polygon x"),
                        Position(values[index + 1], "polygon y"));
  }
  return box;
}

WrittenBox ParseRow(std::span<const std::string_view> words, int line) {
  std::vector<float> numbers;
  for (const std::string_view word : words) numbers.push_back(ParseLabelNumber(word));
  if (numbers.size() < 5) {
    throw Error("{} where a row needs 5: class cx cy w h", Counted(std::ssize(numbers), "value"));
  }
  WrittenBox row{.line = line};
  if (numbers.size() % 2 == 0) {  // coordinates come in pairs, so the odd one out is a score
    if (numbers.back() < 0 || numbers.back() > 1) {
      throw Error("the extra value {} is not a score from 0 to 1", numbers.back());
    }
    row.score = numbers.back();
    numbers.pop_back();
  }
  row.class_id = ToClassId(numbers[0]);
  row.box = ToBox(std::span(numbers).subspan(1));
  return row;
}

}  // namespace

void ParseYolo(std::string_view text, Annotation& annotation) {
  ForEachLine(text, [&](std::string_view row, int line) {
    if (Trimmed(row).empty()) return;
    annotation.CheckRoom();
    try {
      annotation.boxes.push_back(ParseRow(SplitWords(row, " \t"), line));
    } catch (const Error& error) {
      annotation.Report(Fault::kBadLabel, line, error.what());
    }
  });
}

std::string FormatYolo(const LabelledPhoto& photo, std::span<const float> scores) {
  const cv::Size2f size = photo.size;
  std::string text;
  for (size_t index = 0; index < photo.labels.size(); ++index) {
    const Box box = photo.labels[index].box.Scaled(1 / size.width, 1 / size.height);
    text += fmt::format("{} {:.6f} {:.6f} {:.6f} {:.6f}", photo.labels[index].class_id,
                        box.CentreX(), box.CentreY(), box.Width(), box.Height());
    text += scores.empty() ? "\n" : fmt::format(" {:.6f}\n", scores[index]);
  }
  return text;
}

}  // namespace pomona
