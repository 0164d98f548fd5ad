#pragma once

#include <string>
#include <vector>

#include "model/graph_builder.h"

namespace pomona {

// The blocks of both papers. Each adds its nodes under `name` and returns its output.

// YOLOv5 (Jocher et al.). Its parts keep the names that its checkpoints use.
Value ConvBlock(GraphBuilder& net, const std::string& name, Value x, int channels,
                ConvOptions options = {});
Value Focus(GraphBuilder& net, const std::string& name, Value x, int channels);
Value C3(GraphBuilder& net, const std::string& name, Value x, int channels, int repeats,
         bool shortcut);
Value Spp(GraphBuilder& net, const std::string& name, Value x);
Value Sppf(GraphBuilder& net, const std::string& name, Value x);
void AnchorHead(GraphBuilder& net, Value x, int stride, const std::vector<Anchor>& anchors,
                int class_count);
std::string HeadName(int stride);

// Convolutional block attention module (Woo et al. 2018).
Value Cbam(GraphBuilder& net, const std::string& name, Value x);

// YOLO-CFruit's CSP bottleneck transformer.
Value Cbt(GraphBuilder& net, const std::string& name, Value x, int channels, int repeats);

// The explicit visual centre of the centralized feature pyramid (Quan et al. 2022).
Value Evc(GraphBuilder& net, const std::string& name, Value x);

}  // namespace pomona
