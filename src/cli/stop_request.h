#pragma once

#include <atomic>
#include <csignal>

namespace pomona {

// While it lives, a first Ctrl-C or SIGTERM only asks to stop, so that files are completed.
class StopRequest {
 public:
  StopRequest() { HandleBy(Note); }
  ~StopRequest() { HandleBy(SIG_DFL); }
  StopRequest(const StopRequest&) = delete;
  StopRequest& operator=(const StopRequest&) = delete;

  static bool HasCome() { return has_come; }

 private:
  static void HandleBy(void (*handler)(int)) {
    for (const int signal : {SIGINT, SIGTERM}) std::signal(signal, handler);
  }
  static void Note(int /*signal*/) {
    has_come = true;
    HandleBy(SIG_DFL);
  }

  static inline std::atomic<bool> has_come = false;
};

}  // namespace pomona
