#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "core/files.h"

namespace pomona {

enum class Fault : uint8_t {
  kMissingSplit,
  kNoSplits,
  kPassedOver,
  kNoLabels,
  kBadLabel,
  kWrongSize,
  kUnreadablePhoto,
  kLeak,
  kLikelyLeak,
  kDuplicate,
  kResized,
  kClipped,
  kEmptyBox,
  kRepeatedBox,
  kNotABox,
  kNoLabelFile,
  kOrphan,
  kSharedLabelFile,
  kRivalLabels,
  kClassNames,
  kRareClass,
  kSmallFruit,
};

struct FaultInfo {
  Fault fault = Fault::kBadLabel;
  std::string_view code;  // for scripts
  // An error would make training or its figures wrong. A warning has a safe reading, which is used.
  bool is_error = false;
  std::string_view one;  // these two follow a count
  std::string_view many;
  std::string_view remedy;
};

FaultInfo InfoOf(Fault fault);

struct Problem {
  Fault fault = Fault::kBadLabel;
  fs::path file;
  int line = 0;  // from 1; 0 for the file as a whole
  std::string message;
  std::string split;  // empty if it bears on all of them

  bool IsError() const { return InfoOf(fault).is_error; }
  // "labels/a.txt:3: width 50 is above 1; are these pixels?"
  std::string Text() const;
};

// "3 boxes of zero size left out"
std::string CountedFaults(int64_t count, Fault fault);

// An Error's message, less the "FILE: " that it starts with.
std::string CauseOf(const std::exception& error, const fs::path& file);

}  // namespace pomona
