#include "harvest/mot_file.h"

#include <cmath>

#include "core/error.h"
#include "core/limits.h"
#include "core/text.h"

namespace pomona {
namespace {

constexpr uintmax_t kMaxBytes = 1024 * kMebibyte;
constexpr float kMaxNumber = 1e7;

enum Column : uint8_t { kFrame, kId, kLeft, kTop, kWidth, kHeight, kScore, kClass };

std::pair<int64_t, Fruit> ParseRow(std::string_view line) {
  std::vector<float> row;
  for (const std::string_view word : SplitWords(line, ", \t")) {
    const std::optional<float> number = ToNumber(word);
    if (!number || std::abs(*number) > kMaxNumber)
      throw Error("'{}' is not a number up to {}", word.substr(0, 40), kMaxNumber);
    row.push_back(*number);
  }
  if (row.size() <= kScore || row.size() > 10)
    throw Error("a row has from 7 to 10 numbers, not {}", row.size());
  if (row[kFrame] < 1 || row[kFrame] != std::floor(row[kFrame]))
    throw Error("frames are whole numbers from 1");
  if (!(row[kWidth] > 0 && row[kHeight] > 0)) throw Error("a box needs a width and a height");
  const Box box = Box{0, 0, row[kWidth], row[kHeight]}.Shifted(row[kLeft] - 1, row[kTop] - 1);
  const int class_id = row.size() > kClass ? std::max(0, static_cast<int>(row[kClass]) - 1) : 0;
  return {static_cast<int64_t>(row[kFrame]) - 1, {box, row[kScore], class_id}};
}

}  // namespace

std::map<int64_t, std::vector<Fruit>> ReadMotDetections(const fs::path& file) {
  const std::string text = ReadText(file, kMaxBytes);
  std::map<int64_t, std::vector<Fruit>> frames;
  ForEachLine(text, [&](std::string_view line, int number) {
    if (Trimmed(line).empty()) return;
    try {
      const auto [frame, fruit] = ParseRow(line);
      frames[frame].push_back(fruit);
      CheckBoxCount(frames[frame].size());
    } catch (const Error& error) {
      throw Error("{}:{}: {}", file.string(), number, error.what());
    }
  });
  return frames;
}

void MotWriter::Add(int64_t source_frame, std::span<const Sighting> settled) {
  waiting_[updates_++].source_frame = source_frame;
  Queue(settled);
  WriteUntil(Tracker::kMaxDelay);
}

void MotWriter::Finish(std::span<const Sighting> settled) {
  Queue(settled);
  WriteUntil(0);
}

void MotWriter::Queue(std::span<const Sighting> settled) {
  for (const auto& [update, id, fruit] : settled) {
    Waiting& frame = waiting_.at(update);
    frame.rows +=
        fmt::format("{},{},{:.2f},{:.2f},{:.2f},{:.2f},{:.3f},{},-1,-1\n", frame.source_frame + 1,
                    id, fruit.box.x1 + 1, fruit.box.y1 + 1, fruit.box.Width(), fruit.box.Height(),
                    fruit.score, fruit.class_id + 1);
  }
}

void MotWriter::WriteUntil(size_t frames_left) {
  for (; waiting_.size() > frames_left; waiting_.erase(waiting_.begin()))
    file_.Append(waiting_.begin()->second.rows);
}

}  // namespace pomona
