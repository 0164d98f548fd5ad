#include "engine/memory_plan.h"

#include <algorithm>
#include <limits>
#include <map>

#include "core/arithmetic.h"

namespace pomona {
namespace {

// Also the room after a map, for a kernel that reads a whole vector from its last pixel.
constexpr ptrdiff_t kCacheLineFloats = 16;

struct Buffer {
  int first_step = std::numeric_limits<int>::max();
  int last_step = 0;
  ptrdiff_t pitch = 0;
  ptrdiff_t size = 0;
  ptrdiff_t offset = 0;
};

// Each node lies in the buffer of `owner`, from `word` on.
struct Home {
  int owner = 0;
  int word = 0;
};

// Most kernels write whole vectors of words. The others write only what is theirs.
ptrdiff_t PitchOf(const Node& node, int lanes) {
  const bool exact = node.op == Op::kInput || node.op == Op::kPixelBlocks ||
                     node.op == Op::kConcat || node.op == Op::kQuantize;
  return RoundUp(WordsOf(node.channels, node.bytes), exact ? 1 : lanes);
}

std::vector<Home> PlaceInConcats(const Graph& graph, int lanes) {
  std::vector<Home> homes(graph.nodes.size());
  for (int index = 0; index < std::ssize(homes); ++index) {
    homes[index].owner = index;
    const Node& node = graph.nodes[index];
    if (node.op != Op::kConcat) continue;
    int word = 0;
    for (const int input : node.inputs) {
      const Node& part = graph.nodes[input];
      const int words = WordsOf(part.channels, part.bytes);
      // A wider pitch means that the part would spill into its neighbour.
      if (PitchOf(part, lanes) == words && homes[input].owner == input && part.op != Op::kConcat &&
          part.op != Op::kInput && part.op != Op::kPixelBlocks) {
        homes[input] = {index, word};
      }
      word += words;
    }
  }
  return homes;
}

// Largest first, each at the lowest offset that is free throughout its life.
ptrdiff_t AssignOffsets(std::map<int, Buffer>& buffers) {
  std::vector<Buffer*> waiting;
  waiting.reserve(buffers.size());
  for (auto& [owner, buffer] : buffers) waiting.push_back(&buffer);
  std::ranges::stable_sort(waiting, std::greater(), &Buffer::size);

  std::multimap<ptrdiff_t, const Buffer*> placed;
  ptrdiff_t total = 0;
  for (Buffer* buffer : waiting) {
    for (const auto& [offset, other] : placed) {
      if (other->last_step < buffer->first_step || buffer->last_step < other->first_step) continue;
      if (buffer->offset + buffer->size <= offset) break;
      buffer->offset = std::max(buffer->offset, offset + other->size);
    }
    placed.emplace(buffer->offset, buffer);
    total = std::max(total, buffer->offset + buffer->size);
  }
  return total;
}

}  // namespace

MemoryPlan PlanMemory(const Graph& graph, std::span<const Step> steps,
                      std::span<const Shape> shapes, std::span<const int> outputs, int lanes) {
  const std::vector<Home> homes = PlaceInConcats(graph, lanes);
  std::map<int, Buffer> buffers;
  const auto use = [&](int node, int step) {
    Buffer& buffer = buffers[homes[node].owner];
    buffer.first_step = std::min(buffer.first_step, step);
    buffer.last_step = std::max(buffer.last_step, step);
  };
  for (int index = 0; index < std::ssize(steps); ++index) {
    for (const int input : steps[index].inputs) use(input, index);
    use(steps[index].output, index);
  }
  for (const int output : outputs) use(output, static_cast<int>(steps.size()));

  for (auto& [owner, buffer] : buffers) {
    buffer.pitch = PitchOf(graph.nodes[owner], lanes);
    buffer.size =
        RoundUp(buffer.pitch * shapes[owner].Pixels(), kCacheLineFloats) + kCacheLineFloats;
  }

  MemoryPlan plan{std::vector<MemoryPlan::Place>(homes.size()), AssignOffsets(buffers)};
  for (size_t node = 0; node < homes.size(); ++node) {
    const auto found = buffers.find(homes[node].owner);
    if (found == buffers.end()) continue;
    plan.places[node] = {found->second.offset + homes[node].word, found->second.pitch};
  }
  return plan;
}

}  // namespace pomona
