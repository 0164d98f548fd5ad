#include "dataset/problem.h"

#include <fmt/format.h>

#include <array>

#include "core/text.h"

namespace pomona {

namespace {

constexpr bool kError = true;
constexpr bool kWarning = false;

constexpr auto kFaults = std::to_array<FaultInfo>({
    {Fault::kMissingSplit, "missing-split", kError, "split whose photos are not there",
     "splits whose photos are not there",
     "Correct the path in data.yaml, or let `pomona split` make new splits of the photos that are "
     "here."},
    {Fault::kNoSplits, "no-splits", kWarning, "folder that is not split",
     "folders that are not split",
     "Training needs photos to learn from and others to validate on. `pomona split` makes both."},
    {Fault::kPassedOver, "passed-over", kWarning, "dataset inside this one, passed over",
     "datasets inside this one, passed over",
     "Pomona wrote it, perhaps from these same photos. To take it in, delete its .pomona-run "
     "file."},
    {Fault::kNoLabels, "no-labels", kError, "split with no labels", "splits with no labels",
     "Put each label file, named as its photo is, beside it or in a 'labels' folder beside "
     "'images'."},
    {Fault::kBadLabel, "bad-label", kError, "bad label", "bad labels", "Correct or delete it."},
    {Fault::kWrongSize, "wrong-size", kError, "label file made for a picture of another shape",
     "label files made for pictures of another shape",
     "If the labelling tool showed the photo lying on its side, run `pomona convert --frame "
     "stored`; if upright, `--frame upright`. A photo that was cropped or replaced needs new "
     "labels."},
    {Fault::kUnreadablePhoto, "unreadable-photo", kError, "unreadable photo", "unreadable photos",
     "Copy it again from its source, save it as JPEG or PNG, or remove it."},
    {Fault::kLeak, "leak", kError, "photo that repeats one in another split",
     "photos that repeat one in another split",
     "A model scores too well on what it has seen. `pomona split` keeps such photos together."},
    {Fault::kLikelyLeak, "likely-leak", kWarning, "photo named as a part of one in another split",
     "photos named as parts of one in another split",
     "If they are tiles or copies of one photo, scores will be too high. `pomona split` keeps them "
     "together."},
    {Fault::kDuplicate, "duplicate", kWarning, "duplicate photo", "duplicate photos",
     "It counts twice. Remove it, unless it is an augmented copy that you want."},
    {Fault::kResized, "resized", kWarning, "photo resized since it was labelled",
     "photos resized since they were labelled",
     "The boxes are scaled with it. Look at a preview to be sure that they still fit."},
    {Fault::kClipped, "clipped", kWarning, "box clipped to the photo", "boxes clipped to the photo",
     "The part inside the photo is used. Nothing need be done."},
    {Fault::kEmptyBox, "empty-box", kWarning, "box of zero size left out",
     "boxes of zero size left out", "Usually a stray click. If it marks a fruit, draw it again."},
    {Fault::kRepeatedBox, "repeated-box", kWarning, "box given twice and used once",
     "boxes given twice and used once", "Delete the repetition, or leave it."},
    {Fault::kNotABox, "not-a-box", kWarning, "point, line or crowd left out",
     "points, lines or crowds left out",
     "Fruit under it count as background. Draw a box or an outline around each."},
    {Fault::kNoLabelFile, "no-label-file", kWarning,
     "photo with no label file, taken to show no fruit",
     "photos with no label file, taken to show no fruit",
     "If it shows fruit, label or remove it. If not, an empty label file says so."},
    {Fault::kOrphan, "orphan", kWarning, "label file with no photo", "label files with no photo",
     "It is not used. Restore the photo, or rename the file after its photo."},
    {Fault::kSharedLabelFile, "shared-label-file", kWarning, "label file that two photos share",
     "label files that two photos share",
     "Unless they are one picture in two formats, rename one and give it its own labels."},
    {Fault::kRivalLabels, "rival-labels", kWarning, "photo with two label files that differ",
     "photos with two label files that differ",
     "Delete the stale one, or choose a format with `pomona convert --from`."},
    {Fault::kClassNames, "class-names", kWarning, "doubt about class names",
     "doubts about class names",
     "Give the names once, in data.yaml: 'names: [unripe, ripe]'. The first is class 0."},
    {Fault::kRareClass, "rare-class", kWarning, "class that a split lacks",
     "classes that a split lacks",
     "It cannot be learned or scored there. Label more of it, or run `pomona split`."},
    {Fault::kSmallFruit, "small-fruit", kWarning, "dataset with many tiny fruit",
     "datasets with many tiny fruit",
     "Train with a larger --imgsz or --photo-size, or add +small-target to --arch."},
});

}  // namespace

FaultInfo InfoOf(Fault fault) {
  return kFaults.at(std::ranges::find(kFaults, fault, &FaultInfo::fault) - kFaults.begin());
}

std::string Problem::Text() const {
  return fmt::format("{}{}: {}", file.string(), line > 0 ? fmt::format(":{}", line) : "", message);
}

std::string CountedFaults(int64_t count, Fault fault) {
  return Counted(count, InfoOf(fault).one, InfoOf(fault).many);
}

std::string CauseOf(const std::exception& error, const fs::path& file) {
  const std::string message = error.what();
  const std::string prefix = file.string() + ": ";
  return message.substr(message.starts_with(prefix) ? prefix.size() : 0);
}

}  // namespace pomona
