// The public C++ interface, as it is, for the typed layer in pomona/. That layer checks arrays'
// types and layouts.

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/array.h>
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include <opencv2/core/utility.hpp>

#include "core/error.h"
#include "pomona/pomona.h"

namespace nb = nanobind;
using namespace nb::literals;

namespace pomona {
namespace {

using Array = nb::ndarray<nb::ro, nb::device::cpu>;
using WithoutGil = nb::call_guard<nb::gil_scoped_release>;

// Fruit cross the border as the bytes of a NumPy record array.
static_assert(sizeof(Fruit) == 24);

nb::bytearray Packed(std::span<const Fruit> fruits) {
  return nb::bytearray(fruits.data(), fruits.size_bytes());
}

std::span<const Fruit> Unpacked(const nb::bytes& records) {
  return {static_cast<const Fruit*>(records.data()), records.size() / sizeof(Fruit)};
}

int Side(const Array& array, int axis) {
  return static_cast<int>(std::min<size_t>(array.shape(axis), std::numeric_limits<int>::max()));
}

ptrdiff_t RowBytes(const Array& array) {
  return array.shape(0) > 1 ? array.stride(0) * static_cast<ptrdiff_t>(array.itemsize()) : 0;
}

// As a tuple, since a change to an item of a list would be lost without a word.
template <typename Owner, typename Field>
auto Frozen(Field Owner::* field) {
  return [field](const Owner& owner) { return nb::tuple(nb::cast(owner.*field)); };
}

// OpenCV usually gives five coefficients.
void SetDistortion(Camera& camera, std::vector<double> values) {
  if (values.size() > camera.distortion.size())
    throw Error("distortion has at most 8 coefficients, not {}", values.size());
  values.resize(camera.distortion.size());
  std::ranges::copy(values, camera.distortion.begin());
}

void BindViews(nb::module_& module) {
  nb::enum_<PixelFormat>(module, "PixelFormat")
      .value("rgb", PixelFormat::kRgb)
      .value("bgr", PixelFormat::kBgr)
      .value("rgba", PixelFormat::kRgba)
      .value("bgra", PixelFormat::kBgra)
      .value("grey", PixelFormat::kGrey);
  nb::class_<ImageView>(module, "ImageView");
  module.def("channels_of", ChannelsOf);
  module.def("load_image", LoadImage, WithoutGil());
  module.def("view_size", [](int width, int height) { return ImageView{nullptr, width, height}; });
  module.def("view_image", [](const Array& pixels, PixelFormat format) {
    return ImageView{static_cast<const uint8_t*>(pixels.data()),
                     Side(pixels, 1),
                     Side(pixels, 0),
                     format,
                     RowBytes(pixels),
                     std::make_shared<Array>(pixels)};
  });
  nb::class_<DepthView>(module, "DepthView").def_rw("unit", &DepthView::unit);
  module.def("load_depth", LoadDepth, WithoutGil());
  module.def("view_depth", [](const Array& depth) {
    return DepthView{depth.data(),
                     Side(depth, 1),
                     Side(depth, 0),
                     depth.itemsize() == 2 ? DepthFormat::kUint16 : DepthFormat::kFloat32,
                     RowBytes(depth),
                     0,
                     std::make_shared<Array>(depth)};
  });
}

template <typename Source>
nb::bytearray Detect(const Detector& detector, const Source& source,
                     std::optional<float> confidence) {
  std::vector<Fruit> fruits;
  {
    const nb::gil_scoped_release release;
    fruits = detector.Detect(source, confidence);
  }
  return Packed(fruits);
}

void BindDetector(nb::module_& module) {
  nb::class_<Detector>(module, "Detector")
      .def(
          "__init__",
          [](Detector* self, const std::filesystem::path& model, std::optional<float> confidence,
             std::optional<float> iou, std::optional<int> size, bool tile, int threads,
             const std::string& device) {
            new (self) Detector(model, {confidence, iou, size, tile, threads, device});
          },
          "model"_a, "confidence"_a.none(), "iou"_a.none(), "size"_a.none(), "tile"_a, "threads"_a,
          "device"_a, WithoutGil())
      .def("detect", Detect<ImageView>, "image"_a, "confidence"_a.none())
      .def("detect_file", Detect<std::filesystem::path>, "photo"_a, "confidence"_a.none())
      .def_prop_ro("class_names", &Detector::ClassNames)
      .def_prop_ro("confidence", &Detector::Confidence);
}

// It keeps the GIL, which then also keeps two threads from updating one tracker.
void BindTracker(nb::module_& module) {
  nb::class_<Tracker>(module, "Tracker")
      .def(nb::init<float>())
      .def_static("weakest_score", Tracker::WeakestScore)
      .def("update",
           [](Tracker& tracker, const nb::bytes& records, const ImageView& frame) {
             std::vector<Fruit> fruits;
             std::vector<int64_t> ids;
             for (const Sighting& seen : tracker.Update(Unpacked(records), frame).fruits) {
               fruits.push_back(seen.fruit);
               ids.push_back(seen.id);
             }
             return std::pair(Packed(fruits), ids);
           })
      .def("finish", [](Tracker& tracker) { tracker.Finish(); })
      .def("counts", &Tracker::Counts);
}

void BindLocating(nb::module_& module) {
  nb::class_<Camera>(module, "Camera")
      .def(
          "__init__",
          [](Camera* self, int width, int height, double fx, double fy, double cx, double cy,
             const std::vector<double>& distortion, double baseline) {
            SetDistortion(*new (self) Camera{width, height, fx, fy, cx, cy, {}, baseline},
                          distortion);
          },
          nb::kw_only(), "width"_a, "height"_a, "fx"_a, "fy"_a, "cx"_a, "cy"_a,
          "distortion"_a = nb::tuple(), "baseline"_a = 0.0)
      .def_static("read", ReadCamera, "file"_a, "rectified"_a = false)
      .def_rw("width", &Camera::width)
      .def_rw("height", &Camera::height)
      .def_rw("fx", &Camera::fx)
      .def_rw("fy", &Camera::fy)
      .def_rw("cx", &Camera::cx)
      .def_rw("cy", &Camera::cy)
      .def_prop_rw("distortion", Frozen(&Camera::distortion), SetDistortion)
      .def_rw("baseline", &Camera::baseline);
  nb::class_<Ball>(module, "Ball")
      .def_ro("centre", &Ball::centre)
      .def_ro("diameter", &Ball::diameter)
      .def_ro("visible", &Ball::visible)
      .def_ro("quality", &Ball::quality);
  nb::class_<Location>(module, "Location")
      .def_ro("ball", &Location::ball)
      .def_ro("why_unknown", &Location::why_unknown);
  module.def("locate", [](const nb::bytes& records, const ImageView& picture, const Camera& camera,
                          const DepthView& depth) {
    return Locate(Unpacked(records), picture, camera, depth);
  });
  module.def("locate_in_stereo", [](const nb::bytes& records, const ImageView& left,
                                    const Camera& camera, const ImageView& right) {
    const std::span<const Fruit> fruits = Unpacked(records);
    const nb::gil_scoped_release release;
    return LocateInStereo(fruits, left, camera, right);
  });
}

void BindPicking(nb::module_& module) {
  nb::class_<Robot>(module, "Robot")
      .def_static(
          "read",
          [](const std::filesystem::path& file, const std::vector<std::string>& class_names) {
            return ReadRobot(file, class_names);
          },
          "file"_a, "class_names"_a)
      .def_prop_rw(
          "robot_from_camera", Frozen(&Robot::robot_from_camera),
          [](Robot& robot, const std::array<float, 16>& pose) { robot.robot_from_camera = pose; });
  module.def("order_picks", [](const nb::bytes& records, const std::vector<Location>& locations,
                               const Robot& robot) {
    const PickList list = OrderPicks(Unpacked(records), locations, robot);
    std::vector<std::pair<int, Point3>> picks;
    std::map<int, std::string_view> left;
    for (const auto& [fruit, position] : list.picks) picks.emplace_back(fruit, position);
    for (const auto& [fruit, reason] : list.left) left[fruit] = NameOf(reason);
    return std::pair(picks, left);
  });
}

}  // namespace
}  // namespace pomona

NB_MODULE(_core, module) {
  const nb::exception<pomona::Error> error(module, "Error", PyExc_RuntimeError);
  error.attr("__module__") = "pomona";
  cv::setNumThreads(0);  // `threads` governs all the work; the package cv2 has its own OpenCV
  pomona::BindViews(module);
  pomona::BindDetector(module);
  pomona::BindTracker(module);
  pomona::BindLocating(module);
  pomona::BindPicking(module);
}
