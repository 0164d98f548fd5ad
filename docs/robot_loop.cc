// robot_loop MODEL SOURCE DEPTH_FOLDER CAMERA.yaml ROBOT.yaml

#include <pomona/pomona.h>

#include <iostream>

int main(int argc, char** argv) try {
  using namespace pomona;
  const std::vector<std::string> words(argv, argv + argc);
  const Detector detector(words.at(1));
  const Camera camera = ReadCamera(words.at(4), /*rectified=*/false);
  const Robot robot = ReadRobot(words.at(5), detector.ClassNames());
  Video video(words.at(2));
  Tracker tracker(detector.Confidence());

  while (const std::optional<VideoFrame> frame = video.Next()) {
    if (frame->pixels.data == nullptr) {
      std::cout << "stop the arm: " << frame->trouble << std::endl;
      continue;
    }
    // Whether it is a fruit, and a ripe one, is surer over a whole track than in one frame.
    const std::vector<Fruit> candidates =
        detector.Detect(frame->pixels, Tracker::WeakestScore(detector.Confidence()));
    std::vector<Fruit> fruits;
    std::vector<int64_t> ids;
    for (const Sighting& seen : tracker.Update(candidates, frame->pixels).fruits) {
      if (seen.id == 0 || seen.fruit.score < detector.Confidence()) continue;
      fruits.push_back(seen.fruit);
      ids.push_back(seen.id);
    }

    // On a robot, this is a DepthView of the depth camera's own buffer.
    const DepthView depth = LoadDepth(words.at(3) + "/" + std::to_string(frame->index) + ".png");
    const std::vector<Location> places = Locate(fruits, frame->pixels, camera, depth);
    for (const auto& [fruit, at] : OrderPicks(fruits, places, robot).picks) {
      std::cout << "frame " << frame->index << ": pick " << ids[fruit] << " at " << at[0] << ' '
                << at[1] << ' ' << at[2] << std::endl;
    }
  }
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
