#include "study/ablation.h"

#include <cstdlib>
#include <nlohmann/json.hpp>

#include "core/error.h"
#include "core/run_folder.h"
#include "interchange/load_model.h"
#include "model/architecture.h"
#include "train/start.h"

namespace pomona {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(AblationOptions, study, seeds, training)

namespace {

constexpr const char* kStudyName = "study.json";

char SizeOf(const TrainOptions& options) {
  if (!options.arch.empty()) return ParseArchitecture(options.arch).size;
  if (!IsWeightsFile(options.weights)) return 'n';
  return ParseArchitecture(LoadModel(options.weights).architecture).size;
}

// So that the study can go on from any working folder.
AblationOptions WithFullPaths(AblationOptions options) {
  for (auto& [name, value] : options.training) {
    if (name == "data" || (name == "weights" && IsWeightsFile(value))) value = FullPath(value);
  }
  return options;
}

// Rows that were trained in different ways would compare nothing.
void CheckSameStudy(const fs::path& folder, const AblationOptions& now) {
  const AblationOptions before = ReadAblationOptions(folder);
  const auto settings_of = [](const AblationOptions& options) {
    Settings settings = SettingsOf(OptionsFrom(options.training));
    for (const char* name : {"device", "threads", "cache-mb"}) settings.erase(name);
    settings["study"] = options.study;
    return settings;
  };
  const Settings wanted = settings_of(now);
  for (const auto& [name, value] : settings_of(before)) {
    if (wanted.at(name) == value) continue;
    throw Error("{}: holds a study with --{} '{}', not '{}'; choose a new folder", folder.string(),
                name, value, wanted.at(name));
  }
}

// Returns how many photos could not be read.
int FinishRun(const TrainOptions& options, const fs::path& folder, const TrainObserver& observer) {
  if (!fs::exists(folder / kCheckpointName))
    return Train(options, folder, observer).unreadable_photos;
  return Resume(folder, MachineSettingsOf(options), observer).unreadable_photos;
}

}  // namespace

std::vector<Variant> VariantsOf(const std::string& study, char size) {
  const auto sized = [&](std::string_view family, std::string_view switches = "") {
    return fmt::format("{}-{}{}", family, size, switches);
  };
  if (study == "cfruit") {
    return {{"baseline", sized("yolov5"), "ciou"},
            {"eiou", sized("yolov5"), "eiou"},
            {"cbt", sized("yolov5", "+cbt"), "ciou"},
            {"cbam", sized("yolov5", "+neck-cbam"), "ciou"},
            {"all", sized("cfruit"), "eiou"}};
  }
  if (study != "persimmon") throw UsageError("unknown study '{}'; use cfruit or persimmon", study);
  const std::string v5_0 = sized("persimmon", "+no-backbone-cbam+no-small-target+no-cfp");
  return {{"baseline", v5_0, "ciou"},
          {"eiou", v5_0, "eiou"},
          {"alpha-iou", v5_0, "alpha-ciou"},
          {"alpha-iou+cbam", sized("persimmon", "+no-small-target+no-cfp"), "alpha-ciou"},
          {"alpha-iou+cbam+small-target", sized("persimmon", "+no-cfp"), "alpha-ciou"},
          {"all", sized("persimmon"), "alpha-ciou"}};
}

AblationOptions ReadAblationOptions(const fs::path& folder) {
  const std::string text = ReadText(folder / kStudyName, kMebibyte);
  return NamingFile(folder / kStudyName,
                    [&] { return nlohmann::json::parse(text).get<AblationOptions>(); });
}

Ablation RunAblation(const AblationOptions& options, const fs::path& folder,
                     const RunAnnouncer& on_run, const TrainObserver& observer) {
  const AblationOptions study = WithFullPaths(options);
  const TrainOptions common = OptionsFrom(study.training);
  if (!common.box_loss.empty()) throw UsageError("--box-loss is for the study to choose");
  if (const char* ranks = std::getenv("WORLD_SIZE"); ranks != nullptr && std::atoi(ranks) > 1) {
    throw UsageError("a study runs in one process; start it without torchrun");
  }
  Ablation ablation{.folder = folder};
  for (const Variant& variant : VariantsOf(study.study, SizeOf(common)))
    ablation.variants.push_back({variant, {}});
  LoadSplits(common.data, {});  // a mistyped dataset must not claim the folder

  if (!folder.empty() && fs::exists(folder / kStudyName)) {
    CheckSameStudy(folder, study);
  } else {
    ablation.folder = CreateRunFolder(folder, "ablate");
  }
  const FolderLock lock(ablation.folder);
  WriteFile(ablation.folder / kStudyName, nlohmann::json(study).dump(2) + "\n");

  // Seed by seed, so that a study that is cut short has whole comparisons.
  int run = 0;
  for (int repeat = 0; repeat < study.seeds; ++repeat) {
    for (auto& [variant, models] : ablation.variants) {
      TrainOptions own = common;
      own.arch = variant.architecture;
      own.box_loss = variant.box_loss;
      own.seed += repeat;
      const fs::path place = ablation.folder / variant.name / fmt::format("seed{}", own.seed);
      models.push_back(place / kBestModelName);
      ++run;
      if (IsFinished(place)) continue;
      on_run(variant, own.seed, run, study.seeds * static_cast<int>(ablation.variants.size()));
      ablation.unreadable_photos = FinishRun(own, place, observer);
    }
  }
  return ablation;
}

}  // namespace pomona
