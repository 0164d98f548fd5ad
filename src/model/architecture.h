#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "model/model.h"

namespace pomona {

// A family is a set of switches on YOLOv5, and any other set can be built too. The family pomona
// is a network of its own, and has none.
struct Architecture {
  std::string family;  // pomona, yolov5, cfruit or persimmon
  char size = 's';     // n, s or m

  bool focus = false;          // the Focus stem
  bool spp = false;            // parallel pooling, in place of SPPF
  bool v5_backbone = false;    // YOLOv5 v5.0: a deeper second stage, and pooling before the last C3
  bool cbt = false;            // transformers at the end of the backbone and of the neck
  bool neck_cbam = false;      // after each stage of the neck
  bool backbone_cbam = false;  // after each stage of the backbone
  bool small_target = false;   // a fourth head, at stride 4
  bool cfp = false;            // the centralized feature pyramid

  bool IsPomona() const { return family == "pomona"; }
};

// Whether `text` starts like an architecture's name, and so is not a file's.
bool IsArchitectureName(std::string_view text);

// Reads FAMILY-SIZE with any number of +SWITCH or +no-SWITCH, such as "persimmon-s+no-cfp".
Architecture ParseArchitecture(std::string_view name);

// The shortest name that ParseArchitecture reads back to the same value.
std::string NameOf(const Architecture& architecture);

// With random starting weights.
Model BuildModel(const Architecture& architecture, const std::vector<std::string>& class_names,
                 int seed = 0);

}  // namespace pomona
