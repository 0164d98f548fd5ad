#pragma once

#include <vector>

#include "engine/backend.h"
#include "engine/operator.h"
#include "engine/steps.h"
#include "model/model.h"

namespace pomona {

struct EngineOptions {
  Kernels kernels = FindKernels();
  bool keep_layers = false;  // return every layer's output, and then the heads'
};

// A model compiled for this CPU.
class Engine : public Backend {
 public:
  explicit Engine(const Model& model, const EngineOptions& options = {});

  std::unique_ptr<Runner> MakeRunner(int threads) const override;

 private:
  class CpuRunner;

  Kernels kernels_;
  Graph graph_;  // folded
  std::vector<int> outputs_;
  std::vector<Step> steps_;
  std::vector<Operator> operators_;  // one for each step
};

}  // namespace pomona
