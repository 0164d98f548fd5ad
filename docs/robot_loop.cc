// robot_loop MODEL SOURCE DEPTH_FOLDER CAMERA.yaml ROBOT.yaml

#include <fmt/format.h>

#include "detect/detector.h"
#include "harvest/depth_file.h"
#include "harvest/pick.h"
#include "harvest/tracker.h"
#include "interchange/load_model.h"
#include "video/video.h"

int main(int argc, char** argv) try {
  using namespace pomona;
  const std::vector<std::string> words(argv, argv + argc);
  const Model model = LoadModel(words.at(1));
  const Camera camera = ReadCamera(words.at(4), /*rectified=*/false);
  const Robot robot = ReadRobot(words.at(5), model.class_names);
  const Detector detector(model);
  const auto runner = detector.MakeRunner(/*threads=*/2);
  const auto source = OpenVideo(words.at(2));
  Tracker tracker;

  while (const std::optional<Frame> frame = source->Next()) {
    if (frame->pixels.empty()) {
      fmt::print("stop the arm: {}\n", frame->trouble);
      continue;
    }
    const cv::Size size = frame->pixels.size();
    std::vector<Fruit> fruits = detector.Detect(frame->pixels, *runner);
    // Ripeness is surer over a whole track than in one frame.
    const TrackedFrame tracked = tracker.Update(fruits, size, frame->pixels);
    for (size_t index = 0; index < fruits.size(); ++index)
      fruits[index] = tracked.fruits[index].fruit;

    // On a robot, wrap the depth camera's own buffer in a cv::Mat here.
    const DepthImage depth{ReadDepth(fmt::format("{}/{}.png", words.at(3), frame->index))};
    for (const auto& [fruit, at] :
         OrderPicks(fruits, Locate(fruits, size, camera, depth), robot).picks) {
      const int64_t id = tracked.fruits[fruit].id;  // 0 until it has been seen again
      if (id > 0)
        fmt::print("frame {}: pick {} at {:.3f} {:.3f} {:.3f}\n", frame->index, id, at[0], at[1],
                   at[2]);
    }
  }
} catch (const std::exception& error) {
  std::puts(error.what());
  return 1;
}
