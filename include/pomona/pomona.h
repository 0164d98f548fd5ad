#pragma once

// The whole library, but for pomona/opencv.h. Any failure throws a std::exception, whose message
// is written for the user.

#include "pomona/detector.h"
#include "pomona/locate.h"
#include "pomona/pick.h"
#include "pomona/tracker.h"
#include "pomona/video.h"
