#pragma once

namespace pomona {

// Gives LibTorch's large CPU tensors a pool of huge pages, for the rest of the process.
// Each step frees and allocates the same gigabyte or so. malloc would either hand that back to the
// system and fault it in again, or keep it and, with small blocks in between, fragment it to twice
// the size.
void InstallMemoryPool();

}  // namespace pomona
