#include "harvest/camera.h"

#include <opencv2/core/persistence.hpp>

#include "pomona/pick.h"
#include "testing/testing.h"

namespace pomona {
namespace {

using testing::HasSubstr;

TEST(Camera, ReadsWhatOpenCvAndRosWrite) {
  const TempFolder folder;
  cv::FileStorage opencv(folder / "opencv.yml", cv::FileStorage::WRITE);
  opencv << "image_width" << 640 << "image_height" << 480 << "camera_matrix"
         << cv::Mat(cv::Matx33d(600, 0, 320, 0, 610, 240, 0, 0, 1)) << "distortion_coefficients"
         << cv::Mat(cv::Matx<double, 5, 1>(-0.2, 0.05, 0.001, 0, 0));
  opencv.release();
  WriteFile(folder / "ros.yaml",
            "image_width: 640\nimage_height: 480\ndistortion_model: plumb_bob\n"
            "camera_matrix: {rows: 3, cols: 3, data: [600, 0, 320, 0, 610, 240, 0, 0, 1]}\n"
            "distortion_coefficients: {rows: 1, cols: 5, data: [-0.2, 0.05, 0.001, 0, 0]}\n"
            "projection_matrix: {rows: 3, cols: 4, data: [550, 0, 322, -33, 0, 550, 241, 0, 0, 0, "
            "1, 0]}\n");
  WriteFile(folder / "echo.yaml",
            "height: 480\nwidth: 640\nd: [-0.2, 0.05, 0.001, 0, 0]\nk: [600, 0, 320, 0, 610, 240, "
            "0, 0, 1]\n---\n");
  for (const char* name : {"opencv.yml", "ros.yaml", "echo.yaml"}) {
    const Camera camera = ReadCamera(folder / name, /*rectified=*/false);
    EXPECT_EQ(cv::Size(camera.width, camera.height), cv::Size(640, 480)) << name;
    // By OpenCV's equations, (0.4, 0.3, 1) is distorted to (0.38149, 0.2863675).
    EXPECT_LT(cv::norm(RayAt(camera, 320.5 + 600 * 0.38149, 240.5 + 610 * 0.2863675) -
                       cv::Vec3d(0.4, 0.3, 1)),
              1e-6)
        << name;
  }
  const Camera right = ReadCamera(folder / "ros.yaml", /*rectified=*/true);
  EXPECT_DOUBLE_EQ(right.baseline, 0.06);
  EXPECT_EQ(RayAt(right, 322.5 + 550, 241.5), cv::Vec3d(1, 0, 1));
}

TEST(RobotFile, NamesWhatCouldSendAnArmAstray) {
  const TempFolder folder;
  const std::vector<std::string> names{"green", "red"};
  const auto read = [&](const std::string& translation, const std::string& rest) {
    WriteFile(folder / "robot.yaml", "robot_from_camera: {translation: " + translation +
                                         ", quaternion_xyzw: [-0.5, 0.5, -0.5, 0.5]}\n" + rest);
    return ReadRobot(folder / "robot.yaml", names);
  };
  const Robot robot = read("[0.1, 0, 0.3]", "pick: red\nworkspace: {z: [0, 2]}");
  const std::array<float, 16> pose{0, 0, 1, 0.1F, -1, 0, 0, 0, 0, -1, 0, 0.3F, 0, 0, 0, 1};
  EXPECT_THAT(robot.robot_from_camera, testing::Pointwise(testing::FloatNear(1e-6), pose));
  EXPECT_THAT(robot.classes, testing::ElementsAre(1));
  EXPECT_EQ(robot.high[2], 2);
  EXPECT_THAT(ErrorOf([&] { read("[100, 0, 300]", "pick: red\nworkspace: {}"); }),
              HasSubstr("millimetres"));
  EXPECT_THAT(ErrorOf([&] { read("[0, 0, 0]", "pick: red\nworkspace: {raech: [0, 1]}"); }),
              HasSubstr("'raech'"));
  EXPECT_THAT(ErrorOf([&] { read("[0, 0, 0]", "workspace: {}"); }), HasSubstr("green, red"));
  EXPECT_THAT(ErrorOf([&] { read("[0, 0, 0]", "pick: [ripe]\nworkspace: {}"); }),
              HasSubstr("no class 'ripe'"));
}

}  // namespace
}  // namespace pomona
