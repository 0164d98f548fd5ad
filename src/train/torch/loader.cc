#include "train/torch/loader.h"

#include <ATen/ops/empty.h>

#include <numeric>

#include "core/arithmetic.h"
#include "dataset/collage.h"
#include "train/plan.h"
#include "train/torch/parallel.h"

namespace pomona {

EpochLoader::EpochLoader(const TrainingRun& run, const Rank& rank, int epoch, bool for_gpu)
    : run_(run),
      rank_(rank),
      epoch_(epoch),
      for_gpu_(for_gpu),
      order_(static_cast<size_t>(run.train_photos.Count()) *
             CropsPerPhoto(run.train_photos, run.state.options.imgsz)) {
  std::ranges::iota(order_, 0);
  Random{run.state.options.seed, epoch}.Shuffle(order_);
}

int EpochLoader::BatchCount() const {
  return DivideUp(static_cast<int>(order_.size()), run_.state.options.batch * rank_.count);
}

Batch EpochLoader::Next() {
  // A CPU is busy either way, but a GPU would wait while its next batch is drawn. With two under
  // way, one is drawn on all cores while the other's targets are made on one.
  constexpr size_t kAhead = 2;
  while (ahead_.size() <= kAhead && started_ < BatchCount()) {
    ahead_.push(std::async(for_gpu_ ? std::launch::async : std::launch::deferred,
                           &EpochLoader::Load, this, started_++));
  }
  Batch batch = ahead_.front().get();
  ahead_.pop();
  return batch;
}

Batch EpochLoader::Load(int batch) const {
  const TrainOptions& options = run_.state.options;
  const int64_t whole = int64_t{options.batch} * rank_.count;
  std::vector<int> draws;
  for (int64_t at = batch * whole + rank_.index;
       at < std::min((batch + 1) * whole, std::ssize(order_)); at += rank_.count) {
    draws.push_back(order_[at]);
  }
  const at::Tensor pictures = at::empty({std::ssize(draws), options.imgsz, options.imgsz, 3},
                                        at::dtype(at::kByte).pinned_memory(for_gpu_));
  std::vector<std::vector<Label>> labels(draws.size());
  const auto draw = UsesCollages(options) ? DrawCollage : Augment;
  TorchParallelFor(std::ssize(draws), [&](int64_t index) {
    Random random{options.seed, epoch_, draws[index]};
    const Image picture(options.imgsz, options.imgsz,
                        static_cast<cv::Vec3b*>(pictures[index].data_ptr()));
    labels[index] =
        draw(run_.train_photos, draws[index] % run_.train_photos.Count(), options, random, picture);
  });
  return {pictures, MakeTargets(labels, run_.state.model.graph.head, {options.imgsz, options.imgsz},
                                /*few_shapes=*/for_gpu_)};
}

}  // namespace pomona
