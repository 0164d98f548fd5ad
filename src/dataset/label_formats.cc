#include "dataset/label_formats.h"

#include "core/error.h"
#include "core/text.h"

namespace pomona {

Annotation ReadAnnotation(const fs::path& file) {
  // LabelMe's files may hold the photo itself.
  constexpr uintmax_t kMaxBytes = 64 * kMebibyte;
  const std::string extension = LowerCaseExtension(file);
  const auto [format, parse] = extension == ".xml" ? std::pair(LabelFormat::kVoc, &ParseVoc)
                               : extension == ".json"
                                   ? std::pair(LabelFormat::kLabelMe, &ParseLabelMe)
                                   : std::pair(LabelFormat::kYolo, &ParseYolo);
  Annotation annotation{format, file};
  try {
    // XML names its own encoding.
    const std::string text =
        format == LabelFormat::kVoc ? ReadFile(file, kMaxBytes) : ReadText(file, kMaxBytes);
    if (format != LabelFormat::kYolo && Trimmed(text).empty()) throw Error("the file is empty");
    parse(text, annotation);
  } catch (const Error& error) {
    annotation = {format, file};  // what came before the fault is not to be trusted
    annotation.Report(Fault::kBadLabel, 0, CauseOf(error, file));
  }
  return annotation;
}

float ParseLabelNumber(std::string_view word) {
  if (const std::optional<float> number = ToNumber(word)) return *number;
  if (word.contains(',')) {
    throw Error("'{}' has a comma; use points in numbers and spaces between them",
                word.substr(0, 40));
  }
  throw Error("'{}' is not a finite number", word.substr(0, 40));
}

fs::path PortablePath(std::string written) {
  std::ranges::replace(written, '\\', '/');
  return written;
}

}  // namespace pomona
