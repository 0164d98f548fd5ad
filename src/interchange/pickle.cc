#include "interchange/pickle.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <unordered_map>

#include "core/error.h"

namespace pomona {
namespace {

using Kind = PickleValue::Kind;

const PickleValue kNone;
constexpr size_t kMaxValues = 1'000'000;  // a YOLOv5m checkpoint has about 60,000

// Opcodes by their names in Python's pickletools.
enum class Opcode : uint8_t {
  kMark = '(',
  kEmptyTuple = ')',
  kStop = '.',
  kBinBytes = 'B',
  kShortBinBytes = 'C',
  kBinFloat = 'G',
  kBinInt = 'J',
  kBinInt1 = 'K',
  kBinInt2 = 'M',
  kNoneValue = 'N',
  kBinPersId = 'Q',
  kReduce = 'R',
  kBinString = 'T',
  kShortBinString = 'U',
  kBinUnicode = 'X',
  kEmptyList = ']',
  kAppend = 'a',
  kBuild = 'b',
  kGlobal = 'c',
  kAppends = 'e',
  kBinGet = 'h',
  kLongBinGet = 'j',
  kBinPut = 'q',
  kLongBinPut = 'r',
  kSetItem = 's',
  kTuple = 't',
  kSetItems = 'u',
  kEmptyDict = '}',
  kProto = 0x80,
  kNewObj = 0x81,
  kTuple1 = 0x85,
  kTuple2 = 0x86,
  kTuple3 = 0x87,
  kNewTrue = 0x88,
  kNewFalse = 0x89,
  kLong1 = 0x8A,
};

class Machine {
 public:
  Machine(std::string_view bytes, std::deque<PickleValue>& values)
      : rest_(bytes), values_(values) {}

  const PickleValue* Run() {
    while (true) {
      const auto opcode = Read<Opcode>();
      if (opcode == Opcode::kStop) return Pop();
      if (!PushScalar(opcode) && !Collect(opcode)) Construct(opcode);
    }
  }

 private:
  bool PushScalar(Opcode opcode) {
    switch (opcode) {
      case Opcode::kNoneValue:
        return Push({});
      case Opcode::kNewTrue:
      case Opcode::kNewFalse:
        return PushInteger(opcode == Opcode::kNewTrue ? 1 : 0);
      case Opcode::kBinInt:
        return PushInteger(Read<int32_t>());
      case Opcode::kBinInt1:
        return PushInteger(Read<uint8_t>());
      case Opcode::kBinInt2:
        return PushInteger(Read<uint16_t>());
      case Opcode::kLong1:  // beyond 32 bits, so none of a model's sizes
        Take(Read<uint8_t>());
        return Push({});
      case Opcode::kBinFloat:  // big-endian
        return Push(
            {.kind = Kind::kFloat, .real = std::bit_cast<double>(std::byteswap(Read<uint64_t>()))});
      case Opcode::kBinUnicode:
      case Opcode::kBinString:
      case Opcode::kBinBytes:
        return Push({.kind = Kind::kText, .text = Take(Read<uint32_t>())});
      case Opcode::kShortBinString:
      case Opcode::kShortBinBytes:
        return Push({.kind = Kind::kText, .text = Take(Read<uint8_t>())});
      default:
        return false;
    }
  }

  bool Collect(Opcode opcode) {
    switch (opcode) {
      case Opcode::kMark:
        marks_.push_back(stack_.size());
        return true;
      case Opcode::kEmptyTuple:
      case Opcode::kEmptyList:
      case Opcode::kEmptyDict:
        return Push({.kind = Kind::kCollection});
      case Opcode::kTuple1:
      case Opcode::kTuple2:
      case Opcode::kTuple3:
        return Push({.kind = Kind::kCollection,
                     .items = PopMany(static_cast<size_t>(opcode) -
                                      static_cast<size_t>(Opcode::kTuple1) + 1)});
      case Opcode::kTuple:
        return Push({.kind = Kind::kCollection, .items = PopMany(CountToMark())});
      case Opcode::kAppend:
      case Opcode::kAppends:
        for (const PickleValue* item : PopMany(opcode == Opcode::kAppend ? 1 : CountToMark())) {
          Top()->items.push_back(item);
        }
        return true;
      case Opcode::kSetItem:
      case Opcode::kSetItems: {
        const auto pairs = PopMany(opcode == Opcode::kSetItem ? 2 : CountToMark());
        for (size_t index = 0; index + 1 < pairs.size(); index += 2) {
          Top()->entries.emplace_back(pairs[index], pairs[index + 1]);
        }
        return true;
      }
      default:
        return false;
    }
  }

  void Construct(Opcode opcode) {
    switch (opcode) {
      case Opcode::kProto:
        Take(1);
        return;
      case Opcode::kBinPut:
      case Opcode::kLongBinPut:
        memo_[opcode == Opcode::kBinPut ? Read<uint8_t>() : Read<uint32_t>()] = Top();
        return;
      case Opcode::kBinGet:
      case Opcode::kLongBinGet:
        stack_.push_back(memo_[opcode == Opcode::kBinGet ? Read<uint8_t>() : Read<uint32_t>()]);
        if (stack_.back() == nullptr) Fail();
        return;
      case Opcode::kGlobal:
        Push({.kind = Kind::kGlobal, .text = Take(rest_.find('\n', rest_.find('\n') + 1))});
        Take(1);
        return;
      case Opcode::kReduce:
      case Opcode::kNewObj: {
        const auto parts = PopMany(2);
        Push({.kind = Kind::kObject, .callee = parts[0], .arguments = parts[1]});
        return;
      }
      case Opcode::kBuild: {
        const PickleValue* state = Pop();
        Top()->state = state;
        return;
      }
      case Opcode::kBinPersId:
        Push({.kind = Kind::kPersistent, .arguments = Pop()});
        return;
      default:
        throw Error("its pickle has opcode {:#04x}, which torch.save does not write by default",
                    static_cast<int>(opcode));
    }
  }

  [[noreturn]] static void Fail() { throw Error("its pickle is damaged"); }

  std::string_view Take(size_t count) {
    if (count > rest_.size()) Fail();
    return std::exchange(rest_, rest_.substr(count)).substr(0, count);
  }

  template <typename Number>
  Number Read() {
    Number number{};
    std::memcpy(&number, Take(sizeof(number)).data(), sizeof(number));
    return number;
  }

  bool Push(PickleValue value) {
    if (values_.size() == kMaxValues) throw Error("its pickle has over {} values", kMaxValues);
    stack_.push_back(&values_.emplace_back(std::move(value)));
    return true;
  }

  bool PushInteger(int64_t integer) { return Push({.kind = Kind::kInteger, .integer = integer}); }

  PickleValue* Top() {
    if (stack_.empty()) Fail();
    return stack_.back();
  }

  const PickleValue* Pop() { return PopMany(1)[0]; }

  std::vector<const PickleValue*> PopMany(size_t count) {
    if (count > stack_.size()) Fail();
    std::vector<const PickleValue*> popped(stack_.end() - static_cast<ptrdiff_t>(count),
                                           stack_.end());
    stack_.resize(stack_.size() - count);
    return popped;
  }

  size_t CountToMark() {
    if (marks_.empty() || marks_.back() > stack_.size()) Fail();
    const size_t count = stack_.size() - marks_.back();
    marks_.pop_back();
    return count;
  }

  std::string_view rest_;
  std::deque<PickleValue>& values_;
  std::vector<PickleValue*> stack_;
  std::vector<size_t> marks_;
  std::unordered_map<uint32_t, PickleValue*> memo_;
};

}  // namespace

const PickleValue& PickleValue::Get(std::string_view key) const {
  for (const auto& [name, value] : (state != nullptr && entries.empty() ? state : this)->entries) {
    if (name->kind == Kind::kText && name->text == key) return *value;
  }
  return kNone;
}

const PickleValue& PickleValue::At(size_t index) const {
  const auto& list = (arguments != nullptr ? arguments : this)->items;
  return index < list.size() ? *list[index] : kNone;
}

std::string_view PickleValue::ClassName() const {
  const PickleValue& global = callee != nullptr ? *callee : *this;
  return global.kind == Kind::kGlobal ? global.text.substr(global.text.find('\n') + 1) : "";
}

Pickle::Pickle(std::string_view bytes) : root_(Machine(bytes, values_).Run()) {}

}  // namespace pomona
