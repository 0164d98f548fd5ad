#include "curate/dataset_writer.h"

#include <fmt/ranges.h>

#include <atomic>
#include <set>

#include "core/arithmetic.h"
#include "core/error.h"
#include "core/text.h"
#include "curate/groups.h"
#include "dataset/data_yaml.h"
#include "dataset/folder_names.h"
#include "dataset/label_formats.h"
#include "image/image_file.h"

namespace pomona {
namespace {

// For each sample, a relative path without an extension, unique in any case of letters. It keeps
// the folders that tell photos apart, such as row1 and row2, but not those of the old layout.
std::vector<fs::path> PlacesOf(std::span<const Sample> samples, const fs::path& common) {
  std::set<std::string> taken{"classes", "labels"};  // the names of class lists
  std::vector<fs::path> places;
  for (const Sample& sample : samples) {
    fs::path place;
    for (const fs::path& folder : sample.image.parent_path().lexically_relative(common)) {
      if (folder != "." && SplitNamed(folder).empty() && !IsPhotoFolderName(folder))
        place /= folder;
    }
    const std::string wanted = place /= sample.image.stem();
    for (int number = 2; !taken.insert(LowerCase(place)).second; ++number)
      place = fmt::format("{} ({})", wanted, number);
    places.push_back(place);
  }
  return places;
}

class SplitWriter {
 public:
  SplitWriter(const Split& split, fs::path folder, const WriteOptions& options)
      : split_(split),
        subfolder_(split.name == kAllPhotos ? "" : split.name),
        folder_(std::move(folder)),
        options_(options),
        written_(split.samples.size()),
        failures_(split.samples.size()) {}

  // Safe from several threads, for different samples.
  void WriteSample(int index, const fs::path& place) {
    const Sample& sample = split_.samples[index];
    cv::Size size;
    bool is_replaced = false;
    try {
      size =
          ReadPhoto(sample.image, 1).size;  // not only its header: a cut file must not be passed on
    } catch (const Error& error) {
      failures_[index] = {Fault::kUnreadablePhoto, sample.image, 0, CauseOf(error, sample.image)};
      return;
    }
    const auto emit = [&](const Derived& derived) {
      is_replaced |= derived.name.empty();
      const std::string name = place.string() +
                               (derived.name.empty() ? "" : std::string(kCopyMark) + derived.name) +
                               ".jpg";
      WriteJpeg(PhotoPath(name), derived.picture.image);
      WriteLabels(index, {name, derived.picture.image.size(), derived.picture.labels});
    };
    if (options_.derive) options_.derive(split_, index, emit);
    if (is_replaced) return;
    const std::string name = place.string() + sample.image.extension().string();
    CopyFile(sample.image, PhotoPath(name));
    WriteLabels(index, {name, size, LabelsInPixels(sample.labels, size)});
  }

  void Finish(WrittenDataset& summary) {
    std::vector<LabelledPhoto> listed;
    WrittenDataset::Part part{split_.name, 0, std::vector<int64_t>(split_.class_names.size())};
    for (size_t index = 0; index < written_.size(); ++index) {
      if (!failures_[index].file.empty()) summary.unreadable.push_back(failures_[index]);
      for (LabelledPhoto& photo : written_[index]) {
        ++part.images;
        for (const Label& label : photo.labels) ++part.boxes[label.class_id];
        if (!split_.samples[index].label_file.empty()) listed.push_back(std::move(photo));
      }
    }
    summary.parts.push_back(std::move(part));
    if (options_.format == LabelFormat::kCoco) {
      WriteFile(folder_ / "annotations" / fmt::format("instances_{}.json", split_.name),
                FormatCoco(listed, split_.class_names));
    } else if (options_.format == LabelFormat::kYolo) {  // LabelImg looks for it here
      WriteFile(folder_ / "labels" / subfolder_ / "classes.txt",
                fmt::format("{}\n", fmt::join(split_.class_names, "\n")));
    }
  }

 private:
  fs::path PhotoPath(const fs::path& name) const { return folder_ / "images" / subfolder_ / name; }

  void WriteLabels(int index, LabelledPhoto photo) {
    const auto path = [&](const char* top, const char* extension) {
      return (folder_ / top / subfolder_ / photo.image).replace_extension(extension);
    };
    // An empty file would say that someone looked and saw no fruit.
    if (!split_.samples[index].label_file.empty()) {
      if (options_.format == LabelFormat::kYolo)
        WriteFile(path("labels", ".txt"), FormatYolo(photo));
      if (options_.format == LabelFormat::kVoc)
        WriteFile(path("annotations", ".xml"), FormatVoc(photo, split_.class_names));
      if (options_.format == LabelFormat::kLabelMe)
        WriteFile(path("images", ".json"), FormatLabelMe(photo, split_.class_names));
    }
    written_[index].push_back(std::move(photo));
  }

  const Split& split_;
  fs::path subfolder_;
  fs::path folder_;
  const WriteOptions& options_;
  std::vector<std::vector<LabelledPhoto>> written_;  // by sample
  std::vector<Problem> failures_;
};

}  // namespace

WrittenDataset WriteDataset(const Dataset& dataset, const fs::path& folder,
                            const WriteOptions& options) {
  WrittenDataset summary{folder / "data.yaml", {}, dataset.problems};
  std::erase_if(summary.unreadable,
                [](const Problem& problem) { return problem.fault != Fault::kUnreadablePhoto; });
  int64_t total = 0;
  fs::path common = dataset.splits.front().samples.front().image.parent_path();
  for (const Split& split : dataset.splits) {
    total += std::ssize(split.samples);
    for (const Sample& sample : split.samples)
      common = CommonFolder(common, sample.image.parent_path());
  }
  std::atomic<int64_t> done = 0;
  ThreadPool pool(options.threads);
  std::vector<std::string> names;
  for (const Split& split : dataset.splits) {
    SplitWriter writer(split, folder, options);
    const std::vector<fs::path> places = PlacesOf(split.samples, common);
    pool.ParallelFor(static_cast<int>(places.size()), [&](int index, int thread) {
      writer.WriteSample(index, places[index]);
      const int64_t done_now = ++done;
      if (thread == 0 && options.progress) options.progress(Share(done_now, total));
    });
    writer.Finish(summary);
    if (split.name != kAllPhotos) names.push_back(split.name);
  }
  WriteFile(summary.data_yaml,
            FormatDataYaml(names, dataset.ClassNames(), dataset.splits.front().equalized));
  return summary;
}

}  // namespace pomona
