#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "pomona/box.h"
#include "pomona/image.h"

#pragma GCC visibility push(default)
namespace pomona {

// What is left unset comes from the model.
struct DetectorOptions {
  std::optional<float> confidence{};  // the lowest score that counts
  std::optional<float> nms_iou{};     // of two boxes that overlap by more, one is kept
  std::optional<int> input_size{};    // the long side that pictures are resized to
  bool tile = false;                  // look at large pictures in tiles, at full resolution
  // For each call. With 0, a call takes all cores, and any that come while it runs take one each.
  int threads = 0;
  std::string device = "cpu";  // or cuda or cuda:N, in a build with POMONA_CUDA
};

// Finds fruit. Any number of threads may call one Detector at once, and its copies share the model.
class Detector {
 public:
  // A Pomona model, a YOLOv5 .pt, or the name of the one that is installed with the library.
  explicit Detector(const std::filesystem::path& model = "starter",
                    const DetectorOptions& options = {});

  // Best score first, in the upright picture's pixels. `confidence` holds for this call only.
  std::vector<Fruit> Detect(const ImageView& image, std::optional<float> confidence = {}) const;
  std::vector<Fruit> Detect(const std::filesystem::path& photo,
                            std::optional<float> confidence = {}) const;

  // By Fruit::class_id.
  const std::vector<std::string>& ClassNames() const;
  float Confidence() const;

 private:
  class [[gnu::visibility("hidden")]] State;
  std::shared_ptr<State> state_;
};

}  // namespace pomona
#pragma GCC visibility pop
