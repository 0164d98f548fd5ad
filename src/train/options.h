#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "dataset/augment.h"

namespace pomona {

// The defaults are the recipe "default". ForEachOption says what each field means.
struct TrainOptions : Augmentation {
  std::string data;
  std::string recipe = "default";
  std::string arch;
  std::string weights = "auto";
  int epochs = 100;
  double minutes = 0;
  int imgsz = 640;
  bool crops = true;
  int photo_size = 0;
  int batch = 0;
  int seed = 0;
  int patience = 50;
  double min_precision = 0;
  std::string device = "auto";
  bool amp = true;
  int threads = 0;
  int cache_mb = 2048;

  std::string box_loss;
  double alpha = 3;
  double class_gain = 0.1;
  double objectness_gain = 1;
  bool autoanchor = true;

  std::string optimizer = "auto";
  double lr = 0.01;
  double final_lr = 0.01;
  std::string schedule = "linear";
  double momentum = 0.937;
  double weight_decay = 0.0005;
  double clip = 10;
  int nominal_batch = 0;
  double warmup_epochs = 3;
  int warmup_batches = 100;
  double warmup_share = 0.1;
  int ema_ramp = 0;

  std::string layout = "auto";
};

struct OptionInfo {
  std::string_view name;
  std::string_view group;
  std::string_view help;
  double low = 0;  // limits, for numbers
  double high = 0;
};

// The one table of options, behind the command line, args.yaml and checkpoints.
// Calls visit(OptionInfo, pointer to the field).
template <typename Visitor>
void ForEachOption(const Visitor& visit) {
  using O = TrainOptions;
  std::string_view group = "Run";
  const auto add = [&](std::string_view name, auto field, std::string_view help, double low = 0,
                       double high = 1) { visit(OptionInfo{name, group, help, low, high}, field); };
  add("data", &O::data, "The dataset: its data.yaml or its folder");
  add("arch", &O::arch,
      "Such as pomona-s, cfruit-s or yolov5-n+cbt; by default that of --weights, or pomona-n");
  add("weights", &O::weights,
      "A Pomona model or YOLOv5 .pt to start from, starter, or none; auto is starter for pomona, "
      "and else none");
  add("recipe", &O::recipe,
      "Starting values for all options: default, yolov5, cfruit or persimmon");
  add("epochs", &O::epochs, "Passes over the training photos", 1, 1e5);
  add("minutes", &O::minutes, "Fit the whole run into this time, in place of --epochs", 0, 1e6);
  add("imgsz", &O::imgsz, "Side of the training pictures, a multiple of 32", 64, 4096);
  add("crops", &O::crops,
      "Where fruit would be too small at --imgsz, train on crops of larger photos");
  add("photo-size", &O::photo_size, "Long side that photos are scaled to; 0 leaves it to --crops",
      0, 8192);
  add("batch", &O::batch,
      "Pictures in a step on each rank; 0 suits the architecture and the device", 0, 4096);
  add("seed", &O::seed, "The same seed and thread count repeat a CPU run exactly", 0, 2147483647);
  add("patience", &O::patience, "Stop after this many epochs with no gain; 0 never does", 0, 1e5);
  add("min-precision", &O::min_precision,
      "Store the confidence with the best recall at this precision; 0 stores the best F1's");
  add("device", &O::device, "cpu, cuda, cuda:N, or auto for a GPU if there is one");
  add("amp", &O::amp, "Mixed precision, on a GPU that has BF16");
  add("threads", &O::threads, "For each rank; 0 shares out all the cores", 0, 1024);
  add("cache-mb", &O::cache_mb, "Most memory for decoded photos; the rest wait on disk", 0, 1e7);

  group = "Loss";
  add("box-loss", &O::box_loss,
      "iou, giou, diou, ciou or eiou, or one of them after alpha-; by default the family's own");
  add("alpha", &O::alpha, "The power in the alpha- losses", 1, 10);
  add("class-gain", &O::class_gain,
      "Weight of the class loss; 0 takes YOLOv5's, 0.5 x classes / 80, or for pomona the default",
      0, 100);
  add("objectness-gain", &O::objectness_gain,
      "Weight of the objectness loss; raise it where a short run on small, sparse fruit finds none",
      0, 1000);
  add("autoanchor", &O::autoanchor,
      "Fit new anchors if the present ones miss over 2% of the boxes");

  group = "Optimiser";
  add("optimizer", &O::optimizer, "sgd or muon; auto is muon for pomona, and else sgd");
  add("lr", &O::lr, "Learning rate", 0, 10);
  add("final-lr", &O::final_lr, "The last rate, as a share of the first");
  add("schedule", &O::schedule, "linear or cosine");
  add("momentum", &O::momentum, "Nesterov momentum", 0.01, 1);
  add("weight-decay", &O::weight_decay,
      "With sgd only: for 64 pictures a step, and in proportion for others");
  add("clip", &O::clip, "Largest gradient norm; 0 sets no limit", 0, 1e9);
  add("nominal-batch", &O::nominal_batch, "Sum gradients until about this many pictures", 0, 65536);
  add("warmup-epochs", &O::warmup_epochs, "Length of the warm-up", 0, 1e5);
  add("warmup-batches", &O::warmup_batches, "Its least length, in batches", 0, 1e9);
  add("warmup-share", &O::warmup_share,
      "Its greatest length, as a share of the run; 0 sets no limit");
  add("ema-ramp", &O::ema_ramp,
      "Steps over which weight averaging sets in; 0 averages the last tenth or so of any run", 0,
      1e9);

  group = "Augmentation";
  add("layout", &O::layout, "mosaic or collage; auto is collage for pomona, and else mosaic");
  add("mosaic", &O::mosaic, "Probability of joining several photos");
  add("close-ups", &O::close_ups, "Probability of one enlarged fruit in place of a collage");
  add("scale", &O::scale, "Zoom by 1 plus or minus this", 0, 0.9);
  add("translate", &O::translate, "Shift by up to this share of the side", 0, 0.5);
  add("hue", &O::hue, "Hue gain of 1 plus or minus this");
  add("saturation", &O::saturation, "Saturation gain of 1 plus or minus this");
  add("value", &O::value, "Brightness gain of 1 plus or minus this");
  add("flip", &O::flip, "Probability of mirroring left to right");
  add("flip-vertical", &O::flip_vertical, "Probability of mirroring top to bottom");
}

// Options as text, by name.
using Settings = std::map<std::string, std::string>;

// The recipe that `given` names, with the rest of `given` laid over it, validated.
TrainOptions OptionsFrom(const Settings& given);
Settings SettingsOf(const TrainOptions& options);
std::string ToYaml(const TrainOptions& options);

// The options that may differ between ranks, and when a run resumes: data, device, threads,
// cache-mb.
Settings MachineSettingsOf(const TrainOptions& options);
// With `changes` laid over them, which may name only those options.
TrainOptions OnThisMachine(const TrainOptions& options, const Settings& changes);

// What "auto" comes to, once `arch` is settled.
bool UsesMuon(const TrainOptions& options);
bool UsesCollages(const TrainOptions& options);

// Whether this value of `weights` is a path, and not one of its words.
bool IsWeightsFile(const std::string& weights);

// cpu, cuda or cuda:N.
bool IsDeviceName(const std::string& name);

// Throws a UsageError that names the first option out of range.
void Validate(const TrainOptions& options);

enum class IouKind : uint8_t { kIou, kGiou, kDiou, kCiou, kEiou };

struct BoxLossForm {
  IouKind kind = IouKind::kCiou;
  double power = 1;
};

BoxLossForm ParseBoxLoss(std::string_view name, double alpha);
// The loss that an architecture's paper trains it with.
std::string DefaultBoxLoss(std::string_view architecture);

}  // namespace pomona
