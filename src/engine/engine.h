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

struct StepTime {
  int node = 0;  // in Engine::Network
  double milliseconds = 0;
};

// A model compiled for this CPU.
class Engine : public Backend {
 public:
  explicit Engine(const Model& model, const EngineOptions& options = {});
  // For a model that is folded already. Its runners return the maps of the nodes in `outputs`.
  Engine(const Model& folded, std::vector<int> outputs, const Kernels& kernels);

  std::unique_ptr<Runner> MakeRunner(int threads) const override;

  const Graph& Network() const { return graph_; }
  // The median time of each step.
  std::vector<StepTime> Profile(const Image& input, int threads, int runs) const;

 private:
  class CpuRunner;

  void Fuse(const Graph& folded, std::vector<int> outputs);

  Kernels kernels_;
  Graph graph_;
  std::vector<int> outputs_;
  std::vector<Step> steps_;
  std::vector<Operator> operators_;  // one for each step; empty where it reads the picture
};

}  // namespace pomona
