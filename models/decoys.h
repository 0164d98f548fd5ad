#pragma once

#include "core/random.h"
#include "image/image.h"

// Drawn pictures with no fruit, in the place of everything that is not an orchard.
namespace pomona {

// Flat shapes, strokes and digits at all sizes.
Image Clutter(int side, Random& random);

// Adds things that are round, shaded or vivid, and yet not fruit: wheels, eyes, flowers, heads,
// tubes and print.
void AddDecoys(Image& picture, Random& random);

// Adds many small, flat marks of one kind, in rows as on cloth or strewn as stars are.
void AddSpots(Image& picture, Random& random);

}  // namespace pomona
