#pragma once

#include <cstdint>

#include "dataset/dataset.h"
#include "dataset/photo_store.h"
#include "model/graph.h"
#include "train/options.h"

namespace pomona {

// Choices that fit a run to its photos and its machine.

// The long side to scale photos to. It is `imgsz`, unless that would shrink the typical fruit too
// far and the photos have more pixels to give. Training then takes crops of side `imgsz`.
int ChoosePhotoSize(const Split& split, int imgsz);

// How many crops of side `imgsz` from each photo make one pass over its pixels.
int CropsPerPhoto(const PhotoStore& photos, int imgsz);

// A few hundred photos make few steps, so those are kept small, but each core gets a picture.
int UsualBatch(const TrainOptions& options, bool on_gpu, int threads);

// An upper estimate of the memory that a step takes for each picture in its batch.
uint64_t BytesPerPicture(const Graph& graph, int imgsz);

// `preferred`, halved until it fits.
int FitBatch(int preferred, const Graph& graph, int imgsz, uint64_t free_bytes);

}  // namespace pomona
