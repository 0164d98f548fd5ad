#pragma once

#include <span>
#include <vector>

#include "engine/operator.h"
#include "engine/steps.h"
#include "image/image.h"
#include "model/model.h"

namespace pomona {

struct EngineOptions {
  Kernels kernels = FindKernels();
  bool keep_layers = false;  // return every layer's output, and then the heads'
};

// A model compiled for this CPU. It never changes, so any number of Runners may share it.
class Engine {
 public:
  explicit Engine(const Model& model, const EngineOptions& options = {});

 private:
  friend class Runner;

  Kernels kernels_;
  Graph graph_;  // folded
  std::vector<int> outputs_;
  std::vector<Step> steps_;
  std::vector<Operator> operators_;  // one for each step
};

// The memory and threads to run an Engine, which must outlive it. For one caller at a time.
class Runner {
 public:
  // 0 threads means one a core. Their number does not change the results.
  Runner(const Engine& engine, int threads);

  // The raw output of each head level, valid until the next call. Any input size will do whose
  // sides are multiples of the graph's stride.
  std::span<const FeatureMap> Run(const Image& input);

 private:
  void Plan(cv::Size size);

  const Engine& engine_;
  Workspace work_;
  cv::Size planned_size_;
  AlignedFloats arena_;
  std::vector<FeatureMap> maps_;                      // by node
  std::vector<std::vector<FeatureMap>> step_inputs_;  // by step
  std::vector<FeatureMap> outputs_;
};

}  // namespace pomona
