#include <SDL.h>

#include "core/error.h"
#include "video/video.h"

namespace pomona {
namespace {

class Window : public FrameSink {
 public:
  explicit Window(const std::string& title) {
    SDL_SetHint(SDL_HINT_NO_SIGNAL_HANDLERS, "1");
    Check(SDL_InitSubSystem(SDL_INIT_VIDEO) == 0);
    // With no display, SDL would quietly draw to nowhere.
    if (std::string_view(SDL_GetCurrentVideoDriver()) == "offscreen")
      throw Error("cannot show a window: there is no display");
    window_.reset(SDL_CreateWindow(title.c_str(), SDL_WINDOWPOS_UNDEFINED, SDL_WINDOWPOS_UNDEFINED,
                                   960, 540, SDL_WINDOW_RESIZABLE));
    Check(window_ != nullptr);
    renderer_.reset(SDL_CreateRenderer(window_.get(), -1, 0));
    Check(renderer_ != nullptr);
  }

  bool Put(const Image& pixels, double /*seconds*/) override {
    if (!pixels.empty()) Draw(pixels);
    for (SDL_Event event; SDL_PollEvent(&event) != 0;) {
      const SDL_Keycode key = event.type == SDL_KEYDOWN ? event.key.keysym.sym : SDLK_UNKNOWN;
      if (event.type == SDL_QUIT || key == SDLK_ESCAPE || key == SDLK_q) return false;
    }
    return true;
  }

 private:
  static void Check(bool succeeded) {
    if (!succeeded) throw Error("cannot show a window: {}", SDL_GetError());
  }

  void Draw(const Image& pixels) {
    const std::unique_ptr<SDL_Texture, decltype(&SDL_DestroyTexture)> texture(
        SDL_CreateTexture(renderer_.get(), SDL_PIXELFORMAT_RGB24, SDL_TEXTUREACCESS_STATIC,
                          pixels.cols, pixels.rows),
        SDL_DestroyTexture);
    Check(texture && SDL_UpdateTexture(texture.get(), nullptr, pixels.data,
                                       static_cast<int>(pixels.step)) == 0);
    SDL_RenderSetLogicalSize(renderer_.get(), pixels.cols, pixels.rows);
    SDL_RenderClear(renderer_.get());
    SDL_RenderCopy(renderer_.get(), texture.get(), nullptr, nullptr);
    SDL_RenderPresent(renderer_.get());
  }

  std::unique_ptr<SDL_Window, decltype(&SDL_DestroyWindow)> window_{nullptr, SDL_DestroyWindow};
  std::unique_ptr<SDL_Renderer, decltype(&SDL_DestroyRenderer)> renderer_{nullptr,
                                                                          SDL_DestroyRenderer};
};

}  // namespace

std::unique_ptr<FrameSink> OpenWindow(const std::string& title) {
  return std::make_unique<Window>(title);
}

}  // namespace pomona
