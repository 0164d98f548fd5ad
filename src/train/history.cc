#include "train/history.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <array>

namespace pomona {

const EpochRecord& BestEpoch(std::span<const EpochRecord> history) {
  const EpochRecord* best = history.data();
  for (const EpochRecord& record : history) {
    if (record.Fitness() >= best->Fitness()) best = &record;
  }
  return *best;
}

std::string HistoryCsv(std::span<const EpochRecord> history) {
  std::string csv =
      "epoch,lr,train_box,train_obj,train_cls,val_box,val_obj,val_cls,"
      "confidence,precision,recall,f1,ap50,ap\n";
  for (const EpochRecord& row : history) {
    const std::array values{row.learning_rate,
                            row.train.box,
                            row.train.objectness,
                            row.train.classes,
                            row.val.box,
                            row.val.objectness,
                            row.val.classes,
                            row.confidence,
                            row.precision,
                            row.recall,
                            row.f1,
                            row.ap50,
                            row.ap};
    csv += fmt::format("{},{:.6g}\n", row.epoch, fmt::join(values, ","));
  }
  return csv;
}

}  // namespace pomona
