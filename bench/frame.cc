// frame_bench MODEL THREADS WIDTH HEIGHT BGR_FILE
// For each line of its input, detects in the frame once and prints the milliseconds. It serves
// bindings.py.

#include <iostream>
#include <opencv2/core/utility.hpp>

#include "core/files.h"
#include "core/stopwatch.h"
#include "pomona/detector.h"

int main(int argc, char** argv) try {
  using namespace pomona;
  cv::setNumThreads(0);  // as in Python
  const std::vector<std::string> words(argv, argv + argc);
  const Detector detector(words.at(1), {.threads = std::stoi(words.at(2))});
  const std::string pixels = ReadFile(words.at(5), 1024 * kMebibyte);
  const ImageView frame{reinterpret_cast<const uint8_t*>(pixels.data()), std::stoi(words[3]),
                        std::stoi(words[4]), PixelFormat::kBgr};
  for (std::string line; std::getline(std::cin, line);) {
    const Stopwatch stopwatch;
    detector.Detect(frame);
    std::cout << stopwatch.Milliseconds() << std::endl;
  }
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
