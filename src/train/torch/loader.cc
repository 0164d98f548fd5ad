#include "train/torch/loader.h"

#include <ATen/ops/empty.h>

#include <numeric>

#include "core/arithmetic.h"
#include "dataset/collage.h"
#include "train/plan.h"
#include "train/torch/parallel.h"

namespace pomona {

EpochLoader::EpochLoader(const TrainingRun& run, const Rank& rank, int epoch)
    : run_(run),
      rank_(rank),
      epoch_(epoch),
      order_(static_cast<size_t>(run.train_photos.Count()) *
             CropsPerPhoto(run.train_photos, run.state.options.imgsz)) {
  std::iota(order_.begin(), order_.end(), 0);
  Random{run.state.options.seed, epoch}.Shuffle(order_);
}

int EpochLoader::BatchCount() const {
  return DivideUp(static_cast<int>(order_.size()), run_.state.options.batch * rank_.count);
}

Batch EpochLoader::Load(int batch) const {
  const TrainOptions& options = run_.state.options;
  const int64_t whole = int64_t{options.batch} * rank_.count;
  std::vector<int> draws;
  for (int64_t at = batch * whole + rank_.index;
       at < std::min((batch + 1) * whole, std::ssize(order_)); at += rank_.count) {
    draws.push_back(order_[at]);
  }
  Batch loaded{at::empty({std::ssize(draws), options.imgsz, options.imgsz, 3}, at::kByte),
               std::vector<std::vector<Label>>(draws.size())};
  const auto draw = UsesCollages(options) ? DrawCollage : Augment;
  TorchParallelFor(std::ssize(draws), [&](int64_t index) {
    Random random{options.seed, epoch_, draws[index]};
    const Image picture(options.imgsz, options.imgsz,
                        static_cast<cv::Vec3b*>(loaded.pictures[index].data_ptr()));
    loaded.labels[index] =
        draw(run_.train_photos, draws[index] % run_.train_photos.Count(), options, random, picture);
  });
  return loaded;
}

}  // namespace pomona
