#pragma once

#include <vector>

#include "model/model.h"

namespace pomona {

// Builds a changed copy of a graph, one old node after another.
class Rewriter {
 public:
  explicit Rewriter(const Model& old) : old_(old), model_(WithoutNodes(old)) {}

  // Appends a node whose inputs are new indices, with its parameters by their suffixes. Its name
  // is made unique.
  int Add(Node node, Weights parameters = {});
  // Appends an old node with its parameters, reading `inputs`.
  int Copy(Node node, std::vector<int> inputs);
  // Says which new node stands for the next old one.
  void Settle(int index) { new_index_.push_back(index); }

  int NewIndex(int old) const { return new_index_[old]; }
  std::vector<int> NewInputs(const Node& old) const;
  Model& Draft() { return model_; }

  Model Finish();

 private:
  const Model& old_;
  Model model_;
  std::vector<int> new_index_;
};

}  // namespace pomona
