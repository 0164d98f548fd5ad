// harvest_bench locate | speed | render FOLDER SEED METRES_A_FRAME FRAMES
// Measures src/harvest on rendered rows, or writes one's frames and true tracks for counting.py.

#include <fmt/format.h>
#include <malloc.h>

#include <opencv2/core/utility.hpp>

#include "core/arithmetic.h"
#include "core/stopwatch.h"
#include "harvest/stereo.h"
#include "image/image_file.h"
#include "pomona/opencv.h"
#include "pomona/pick.h"
#include "pomona/tracker.h"
#include "testing/depth_scenes.h"

namespace pomona {
namespace {

const RowView kWide{.size = {1280, 720}, .focal = 920};

struct Errors {
  std::vector<double> centre;  // in millimetres; unknown counts as far off
  std::vector<double> diameter;

  void Add(const std::optional<Ball>& ball, const SeenFruit& truth) {
    centre.push_back(ball ? 1000 * cv::norm(ToVec(ball->centre) - truth.centre) : 1e9);
    diameter.push_back(ball ? 1000 * std::abs(ball->diameter - truth.diameter) : 1e9);
  }
  void Print(std::string_view name) const {
    const auto share = [&](auto is) {
      return 100 * Share(std::ranges::count_if(centre, is), std::ssize(centre));
    };
    fmt::print(
        "{:38} {:4} fruit  centre: median {:5.1f} mm, over 20 mm {:4.1f}%, unknown {:4.1f}%  "
        "diameter {:.1f} mm\n",
        name, centre.size(), Median(centre),
        share([](double error) { return error > 20 && error < 1e9; }),
        share([](double error) { return error >= 1e9; }), Median(diameter));
  }
};

// The usual way, and the same with the radius added that the box implies.
std::optional<Ball> ReadAtCentre(const Box& box, const Camera& camera, const cv::Mat1f& depth,
                                 bool add_radius) {
  const float z = depth(std::clamp(cvFloor(box.CentreY()), 0, depth.rows - 1),
                        std::clamp(cvFloor(box.CentreX()), 0, depth.cols - 1));
  if (z == 0) return {};
  const cv::Vec3f ray = RayAt(camera, box.CentreX(), box.CentreY());
  const auto diameter = static_cast<float>(std::max(box.Width(), box.Height()) * z / camera.fx);
  return Ball{ToPoint(z * ray + cv::normalize(ray) * (add_radius ? diameter / 2 : 0)), diameter};
}

void MeasureLocating() {
  std::map<std::string, Errors> errors;
  for (int seed = 100; seed < 130; ++seed) {
    const OrchardRow row({.length = 3, .seed = seed});
    RowView view = kWide;
    view.position[0] = 1.5F;
    const RowPicture picture = row.Render(view);
    Camera camera = CameraOf(view);
    Random random{seed};
    const cv::Mat1f depth = AsSensed(picture.depth, random);
    std::vector<SeenFruit> truths = picture.fruits;
    std::erase_if(truths, [](const SeenFruit& fruit) { return fruit.visible < 0.5F; });
    std::vector<Fruit> fruits;
    for (const SeenFruit& truth : truths) fruits.push_back(AsDetected(truth.label, 1, random));

    const std::vector<Location> found = Locate(fruits, view.size, camera, {depth});
    view.position[0] += static_cast<float>(camera.baseline = 0.06);
    const std::vector<Location> by_stereo =
        Locate(fruits, view.size, camera,
               DepthFromStereo(picture.image, row.Render(view).image, fruits, camera));
    for (size_t index = 0; index < truths.size(); ++index) {
      const SeenFruit& truth = truths[index];
      errors["depth"].Add(found[index].ball, truth);
      if (truth.visible < 0.7F) errors["depth, 30 to 50% hidden"].Add(found[index].ball, truth);
      if (truth.centre[2] > 1.5F) errors["depth, beyond 1.5 m"].Add(found[index].ball, truth);
      errors["stereo, 6 cm apart"].Add(by_stereo[index].ball, truth);
      errors["the box's centre"].Add(ReadAtCentre(fruits[index].box, camera, depth, false), truth);
      errors["the box's centre, plus a radius"].Add(
          ReadAtCentre(fruits[index].box, camera, depth, true), truth);
    }
  }
  for (const auto& [name, list] : errors) list.Print(name);
}

// The camera jumps back to the start after each pass, so that ever more fruit are counted.
void MeasureSpeed() {
  constexpr int kViews = 100;
  constexpr int kFrames = 100'000;
  const OrchardRow row({.length = 7, .fruit_a_metre = 270, .near = 1.1F, .leaves_a_fruit = 0.5F});
  Random random{0};
  std::vector<RowPicture> pictures;
  std::vector<cv::Mat> depths(kViews);
  for (int index = 0; index < kViews; ++index) {
    RowView view = kWide;
    view.position[0] = 1.5F + 0.04F * static_cast<float>(index);
    RowPicture& picture = pictures.emplace_back(row.Render(view));
    AsSensed(std::exchange(picture.depth, {}), random).convertTo(depths[index], CV_16U, 1000);
    std::erase_if(picture.fruits, [](const SeenFruit& fruit) { return fruit.visible < 0.3F; });
  }
  Tracker tracker(0);
  std::vector<double> times;
  times.reserve(kFrames);
  int64_t fruit_count = 0;
  for (int frame = 1; frame <= kFrames; ++frame) {
    const RowPicture& picture = pictures[frame % kViews];
    std::vector<Fruit> fruits;
    for (const SeenFruit& truth : picture.fruits) {
      if (random.Chance(0.9)) fruits.push_back(AsDetected(truth.label, 2, random));
    }
    fruit_count += std::ssize(fruits);
    const Stopwatch stopwatch;
    tracker.Update(fruits, View(picture.image));
    OrderPicks(fruits, Locate(fruits, kWide.size, CameraOf(kWide), {depths[frame % kViews]}), {});
    times.push_back(stopwatch.Milliseconds());
    if (frame != 1000 && frame % 25'000 != 0) continue;
    // Before the medians, which copy the times.
    const double heap = static_cast<double>(mallinfo2().uordblks) / kMebibyte;
    fmt::print("{:6} frames of {} fruit: median {:.2f} ms, 99% within {:.2f}; heap {:.2f} MiB\n",
               frame, fruit_count / frame, Median(times), Quantile(times, 0.99), heap);
    std::fflush(stdout);
  }
}

// The camera sways and shakes as it travels. A fruit is labelled while a quarter of it shows.
void WriteSequence(const fs::path& folder, int seed, float speed, int frames) {
  const OrchardRow row({.length = speed * static_cast<float>(frames) + 3, .seed = seed});
  Random random{seed};
  std::string truth;
  for (int frame = 1; frame <= frames; ++frame) {
    const auto time = static_cast<float>(frame);
    const RowPicture picture =
        row.Render({{1.5F + speed * (time + 2 * std::sin(time / 7)), 0.02F * std::sin(time / 5),
                     0.03F * std::sin(time / 11)},
                    random.Normal(0.002F)});
    WriteJpeg(folder / "frames" / fmt::format("{:06}.jpg", frame), picture.image);
    for (const SeenFruit& fruit : picture.fruits) {
      const Box& box = fruit.label.box;
      if (fruit.visible >= 0.25F)
        truth += fmt::format("{},{},{},{},{},{},1\n", frame, fruit.id, box.x1 + 1, box.y1 + 1,
                             box.Width(), box.Height());
    }
  }
  WriteFile(folder / "truth.txt", truth);
}

}  // namespace
}  // namespace pomona

int main(int argc, char** argv) try {
  const std::vector<std::string> words(argv + 1, argv + argc);
  cv::setNumThreads(0);
  if (words.at(0) == "locate") {
    pomona::MeasureLocating();
  } else if (words[0] == "speed") {
    pomona::MeasureSpeed();
  } else {
    pomona::WriteSequence(words.at(1), std::stoi(words.at(2)), std::stof(words.at(3)),
                          std::stoi(words.at(4)));
  }
} catch (const std::exception& error) {
  std::puts(error.what());
  return 1;
}
