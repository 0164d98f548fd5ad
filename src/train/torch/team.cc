#include "train/torch/team.h"

#include <ATen/ops/from_blob.h>
#include <ATen/ops/zeros.h>

#include <cstdlib>
#include <torch/csrc/distributed/c10d/PrefixStore.hpp>
#include <torch/csrc/distributed/c10d/ProcessGroupGloo.hpp>
#include <torch/csrc/distributed/c10d/TCPStore.hpp>

#include "core/error.h"

namespace pomona {
namespace {

// A process that dies is noticed at once. This is for a machine that falls silent, and must
// outlast the leader's validation.
constexpr std::chrono::minutes kTimeout{30};

std::string Variable(const char* name, const char* fallback) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : fallback;
}

int Number(const char* name, const char* fallback, int low, int high) {
  const std::string text = Variable(name, fallback);
  char* end = nullptr;
  const int64_t number = std::strtol(text.c_str(), &end, 10);
  if (text.empty() || *end != '\0' || number < low || number > high) {
    throw Error("the variable {} is '{}', but must be from {} to {}; torchrun sets it", name, text,
                low, high);
  }
  return static_cast<int>(number);
}

c10::intrusive_ptr<c10d::Store> Meet(const Rank& rank) {
  // torchrun hosts the meeting point itself. Under other launchers the leader does.
  const bool hosted = Variable("TORCHELASTIC_USE_AGENT_STORE", "") == "True";
  const c10d::TCPStoreOptions options{
      .port = static_cast<uint16_t>(Number("MASTER_PORT", "29500", 1, 65535)),
      .isServer = rank.index == 0 && !hosted,
      .numWorkers = rank.count,
      .timeout = kTimeout};
  return c10::make_intrusive<c10d::PrefixStore>(
      "pomona/" + Variable("TORCHELASTIC_RESTART_COUNT", "0"),
      c10::make_intrusive<c10d::TCPStore>(Variable("MASTER_ADDR", "127.0.0.1"), options));
}

template <typename Start>
void Collective(const Rank& rank, const at::Tensor& tensor, const Start& start) try {
  std::vector<at::Tensor> tensors{tensor};
  start(tensors)->wait();
} catch (const std::exception& error) {
  const std::string_view cause = error.what();
  throw Error("rank {} lost another rank. The last checkpoint is intact; go on with --resume. ({})",
              rank.index, cause.substr(0, cause.find('\n')));
}

}  // namespace

struct Team::Links {
  c10::intrusive_ptr<c10d::Store> store;
  c10::intrusive_ptr<c10d::Backend> gloo;
  c10::intrusive_ptr<c10d::Backend> nccl;
};

Team::Team() {
  rank_.count = Number("WORLD_SIZE", "1", 1, 65536);
  if (rank_.count == 1) return;
  rank_.index = Number("RANK", "", 0, rank_.count - 1);
  rank_.local_count = Number("LOCAL_WORLD_SIZE", "1", 1, rank_.count);
  rank_.local_index = Number("LOCAL_RANK", "0", 0, rank_.count - 1);
  const auto store = Meet(rank_);
  links_ = std::make_unique<Links>(
      Links{store, c10::make_intrusive<c10d::ProcessGroupGloo>(
                       store, rank_.index, rank_.count,
                       c10d::ProcessGroupGloo::Options::create_default(kTimeout))});
}

Team::~Team() {
  if (!links_ || !links_->nccl) return;
  // An orderly shutdown would wait for the ranks, and one of them may be why this run is ending.
  if (std::uncaught_exceptions() > 0) {
    links_->nccl->abort();
  } else {
    links_->nccl->shutdown();
  }
}

void Team::Attach(const Device& device) {
  if (!links_) return;
  double on_gpu = device.gpus != nullptr ? 1 : 0;
  Broadcast(on_gpu);
  if ((on_gpu == 1) != (device.gpus != nullptr))
    throw Error("some ranks have a GPU and others not; set --device");
  if (device.gpus == nullptr) return;
  links_->nccl =
      device.gpus->MakeNccl(c10::make_intrusive<c10d::PrefixStore>("nccl", links_->store),
                            rank_.index, rank_.count, kTimeout);
}

void Team::Sum(const at::Tensor& tensor) {
  if (!links_) return;
  // NCCL would wait out the timeout for a dead rank, so let Gloo call the roll first.
  if (tensor.is_cuda()) Sum(at::zeros({1}));
  c10d::Backend& backend = tensor.is_cuda() ? *links_->nccl : *links_->gloo;
  Collective(rank_, tensor,
             [&](std::vector<at::Tensor>& tensors) { return backend.allreduce(tensors); });
}

void Team::Broadcast(std::string& bytes) {
  auto size = static_cast<double>(bytes.size());
  Broadcast(size);
  bytes.resize(static_cast<size_t>(size));
  Broadcast(at::from_blob(bytes.data(), {std::ssize(bytes)}, at::kByte));
}

void Team::Broadcast(double& value) { Broadcast(at::from_blob(&value, {1}, at::kDouble)); }

void Team::Broadcast(const at::Tensor& tensor) {
  if (!links_) return;
  Collective(rank_, tensor,
             [&](std::vector<at::Tensor>& tensors) { return links_->gloo->broadcast(tensors); });
}

}  // namespace pomona
