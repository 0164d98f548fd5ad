#pragma once

#include <vector>

#include "image/image.h"
#include "pomona/box.h"

namespace pomona {

// Lengths are in metres. The row runs along x, y points down, and z into the trees.

struct RowOptions {
  float length = 4;
  float fruit_a_metre = 25;
  float near = 0.4F;  // of the fruit's centres
  float far = 1.8F;
  float leaves_a_fruit = 3;  // besides one near the front of each
  int seed = 0;
};

// A pinhole camera that looks along z, with its principal point at the picture's centre.
struct RowView {
  cv::Vec3f position;
  float yaw = 0;  // in radians, to the right
  cv::Size size{640, 360};
  float focal = 460;  // in pixels
};

struct SeenFruit {
  int id = 0;
  Label label;       // of what shows; class 1 is ripe
  cv::Vec3f centre;  // in the camera's frame
  float diameter = 0;
  float visible = 0;  // the share of it that is in the picture and not hidden
};

struct RowPicture {
  Image image;
  cv::Mat1f depth;
  std::vector<SeenFruit> fruits;  // all of which anything shows
};

// A rendered row of trees in three dimensions, for exact ground truth in depth, stereo and motion:
// round fruit, and tilted leaves, before a wall of foliage. Skins and leaves are mottled.
class OrchardRow {
 public:
  explicit OrchardRow(const RowOptions& options);

  RowPicture Render(const RowView& view) const;

 private:
  struct Thing {
    cv::Vec3f centre;
    float radius = 0;  // or half the length of a leaf
    cv::Vec3f colour;
    int class_id = -1;  // for a leaf
    cv::Vec3f along;    // a leaf's axes
    cv::Vec3f across;
  };
  class Canvas;

  std::vector<Thing> things_;
  cv::Mat1f mottle_;
  float wall_;
};

}  // namespace pomona
